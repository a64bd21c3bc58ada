//! What the tests of the binary share: a scratch repository, and scripts.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod admission;
pub mod fields;
pub mod mock;
pub mod releases;
pub mod script;
pub mod tutorial;
pub mod verdicts;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

pub const BEGET: &str = env!("CARGO_BIN_EXE_beget");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Shell functions for scripts. `edit FILE SED-SCRIPT` works where `sed -i` does not. If it changes nothing, it ends
/// the whole command, so that what follows cannot pass on a file that was never edited.
const PRELUDE: &str = r#"
edit() {
    sed "$2" "$1" >"$1.new" || exit
    if cmp -s "$1" "$1.new"; then
        echo "edit: no change to $1" >&2
        exit 1
    fi
    mv "$1.new" "$1"
}
commit() { git add -A && git commit -qm "${1:-change}"; }
files() { find "$@" -type f | LC_ALL=C sort; }
"#;

const GIT_SETTINGS: &str = "\
[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[gc]
auto = 0
[maintenance]
auto = false
";

/// A folder to run commands in, with a fixed time and none of the user's configuration.
pub struct Repo {
    home: tempfile::TempDir,
    pub variables: BTreeMap<String, String>,
}

/// A program that ends when this is dropped.
pub struct Background(pub Child);

/// A running `beget serve`.
pub struct Server {
    pub process: Background,
    /// The address of its sync hook.
    pub url: String,
}

impl Repo {
    pub fn new() -> Repo {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("repo")).unwrap();
        fs::write(home.path().join(".gitconfig"), GIT_SETTINGS).unwrap();
        let path = format!(
            "{}:{}",
            Path::new(BEGET).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let fixed = [
            ("PATH", path.as_str()),
            ("HOME", home.path().to_str().unwrap()),
            ("ROOT", ROOT),
            ("LC_ALL", "C"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_AUTHOR_DATE", "2026-01-02T00:00:00Z"),
            ("GIT_COMMITTER_DATE", "2026-01-02T00:00:00Z"),
            ("PYTHONDONTWRITEBYTECODE", "1"),
        ];
        let variables = fixed
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        Repo { home, variables }
    }

    /// Sets an environment variable for every later command.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    /// Puts a folder first on `PATH`, for scripts and stand-ins.
    pub fn use_programs_in(&mut self, folder: &str) {
        let path = format!("{}:{}", self.path(folder).display(), self.variables["PATH"]);
        self.set("PATH", path);
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.home.path().join("repo").join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Repo {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .arg(format!("{PRELUDE}{script}"))
            .current_dir(self.path(""))
            .env_clear()
            .envs(&self.variables)
            .stdin(Stdio::null());
        command
    }

    /// The exit code, and stdout and stderr as one text.
    pub fn run(&self, script: &str) -> (i32, String) {
        let output = self
            .command(&format!("exec 2>&1\n{script}"))
            .output()
            .unwrap();
        let home = self.home.path().canonicalize().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout).replace(home.to_str().unwrap(), "~");
        (output.status.code().unwrap_or(-1), printed)
    }

    pub fn exit_code(&self, script: &str) -> i32 {
        let (code, _) = self.run(script);
        code
    }

    /// The stdout of a script that must succeed.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        let output = self.command(&format!("set -e\n{script}")).output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(
            output.status.success(),
            "`{script}` failed:\n{stdout}{}",
            String::from_utf8_lossy(&output.stderr)
        );
        stdout
    }

    /// The JSON report of `beget render --diff`, whatever its exit code.
    pub fn report(&self, arguments: &str) -> Value {
        let output = self
            .command(&format!("beget render --diff --format json {arguments}"))
            .output()
            .unwrap();
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    }

    pub fn spawn(&self, command: &str) -> Background {
        Background(self.command(&format!("exec {command}")).spawn().unwrap())
    }

    /// Starts `beget serve` on a free port. Its log goes on to `serve.log`.
    pub fn serve(&self, arguments: &str) -> Server {
        // An earlier server's log has its port.
        self.write("serve.log", "");
        let process = self.spawn(&format!(
            "beget serve --listen 127.0.0.1:0 {arguments} 2>serve.log"
        ));
        eventually("the server starts", || {
            self.read("serve.log").contains("/sync\n")
        });
        let log = self.read("serve.log");
        let announcement = log
            .lines()
            .find(|line| line.starts_with("Serving"))
            .unwrap();
        let url = announcement.rsplit(' ').next().unwrap().to_owned();
        Server { process, url }
    }

    /// Every file below a folder, by its path from there.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        let top = self.path(folder);
        let mut files = BTreeMap::new();
        let mut folders = vec![top.clone()];
        while let Some(folder) = folders.pop() {
            let Ok(entries) = fs::read_dir(folder) else {
                continue;
            };
            for entry in entries {
                let path = entry.unwrap().path();
                if path.is_dir() {
                    folders.push(path);
                } else {
                    let name = path.strip_prefix(&top).unwrap().to_str().unwrap();
                    let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into();
                    files.insert(name.to_owned(), text);
                }
            }
        }
        files
    }

    /// Makes this the benchmark's repository, with its tenants made as `benches/fleet.py` makes them but all alike.
    pub fn fleet(self, tenants: usize) -> Repo {
        self.ok(r#"cp "$ROOT"/benches/workload/beget.yaml "$ROOT"/benches/workload/tenant.s* ."#);
        let tenant = read_project_file("testdata/tenant.yaml");
        for index in 0..tenants {
            let name = format!("tenant-{index:05}");
            self.write(
                &format!("parents/{name}.yaml"),
                tenant.replace("tenant-00000", &name),
            );
        }
        self
    }
}

impl Background {
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.0.id());
        let status = Command::new("sh").arg("-c").arg(kill).status().unwrap();
        assert!(status.success());
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Whether tests rewrite what they expect. Only `UPDATE=1` asks for that.
pub fn is_updating() -> bool {
    std::env::var_os("UPDATE").is_some_and(|value| value == "1")
}

/// A setting of a randomised test, from an environment variable.
pub fn number_in(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |text| text.parse().unwrap())
}

/// A file of this project, by its path from the root.
#[track_caller]
pub fn read_project_file(path: &str) -> String {
    match fs::read_to_string(format!("{ROOT}/{path}")) {
        Ok(text) => text,
        Err(error) => panic!("cannot read {path}: {error}"),
    }
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

/// Reads a YAML stream with a reader that shares no code with beget's.
pub fn documents(stream: &str) -> Vec<Value> {
    let mut documents = Vec::new();
    for reader in serde_yaml::Deserializer::from_str(stream) {
        let document = serde_yaml::Value::deserialize(reader).unwrap();
        if !document.is_null() {
            documents.push(serde_json::to_value(document).unwrap());
        }
    }
    documents
}

/// The YAML blocks of all pages in `docs`.
pub fn yaml_blocks_in_docs() -> Vec<String> {
    let mut blocks = Vec::new();
    for page in pages().values() {
        for rest in page.split("```yaml\n").skip(1) {
            blocks.push(rest.split("```").next().unwrap().to_owned());
        }
    }
    blocks
}

/// The manual's pages, by their path from `docs`.
pub fn pages() -> BTreeMap<String, String> {
    let mut pages = Repo::new().tree(&format!("{ROOT}/docs"));
    pages.retain(|name, _| name.ends_with(".md"));
    pages.insert("../README.md".into(), read_project_file("README.md"));
    pages
}

/// Objects in an order that depends only on what they are.
pub fn sorted(mut objects: Vec<Value>) -> Vec<Value> {
    for object in &mut objects {
        object.sort_all_objects();
    }
    objects.sort_by_key(Value::to_string);
    objects
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A client for loopback, where the servers' certificates are their own.
pub fn http() -> ureq::Agent {
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .disable_verification(true)
        .build();
    ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .tls_config(tls)
        .build()
        .into()
}

/// SplitMix64: the same numbers from the same seed, on every machine.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}
