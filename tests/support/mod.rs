//! What the tests of the binary share: a scratch repository, and scripts.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod mock;
pub mod script;
pub mod verdicts;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

pub const BEGET: &str = env!("CARGO_BIN_EXE_beget");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Shell functions for scripts. `edit FILE SED-SCRIPT` works where `sed -i` does not.
const PRELUDE: &str = r#"edit() { sed "$2" "$1" >"$1.new" && ! cmp -s "$1" "$1.new" && mv "$1.new" "$1" || echo "edit: no change to $1"; }
commit() { git add -A && git commit -qm "${1:-change}"; }
files() { find "$@" -type f | LC_ALL=C sort; }
"#;

/// A folder to run commands in, with a fixed time and none of the user's configuration.
pub struct Repo {
    home: tempfile::TempDir,
    pub variables: BTreeMap<String, String>,
}

/// A program that ends when this is dropped.
pub struct Background(pub Child);

impl Repo {
    pub fn new() -> Repo {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("repo")).unwrap();
        let settings = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
        fs::write(home.path().join(".gitconfig"), settings).unwrap();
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
        Repo {
            variables: fixed
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
            home,
        }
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
        (
            output.status.code().unwrap_or(-1),
            String::from_utf8_lossy(&output.stdout).replace(home.to_str().unwrap(), "~"),
        )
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

    /// Starts `beget serve` on a free port, and gives its URL. Its log goes on to `serve.log`.
    pub fn serve(&self, arguments: &str) -> (Background, String) {
        let server = self.spawn(&format!(
            "beget serve --listen 127.0.0.1:0 {arguments} 2>serve.log"
        ));
        eventually("the server starts", || {
            self.read("serve.log").contains("/sync\n")
        });
        let first = BufReader::new(fs::File::open(self.path("serve.log")).unwrap())
            .lines()
            .map(Result::unwrap)
            .find(|line| line.starts_with("Serving"));
        (server, first.unwrap().rsplit(' ').next().unwrap().into())
    }

    /// Every file below a folder, by its path from there.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        let (top, mut files) = (self.path(folder), BTreeMap::new());
        let mut todo = vec![top.clone()];
        while let Some(folder) = todo.pop() {
            for path in fs::read_dir(folder)
                .into_iter()
                .flatten()
                .map(|entry| entry.unwrap().path())
            {
                if path.is_dir() {
                    todo.push(path);
                } else {
                    files.insert(
                        path.strip_prefix(&top).unwrap().to_str().unwrap().into(),
                        fs::read_to_string(&path).unwrap(),
                    );
                }
            }
        }
        files
    }

    /// Makes this the benchmark's repository, with its tenants made as `benches/fleet.py` makes them but all alike.
    pub fn fleet(self, tenants: usize) -> Repo {
        self.ok(r#"cp "$ROOT"/benches/workload/beget.yaml "$ROOT"/benches/workload/tenant.s* ."#);
        let tenant = fs::read_to_string(format!("{ROOT}/testdata/tenant.yaml")).unwrap();
        for name in (0..tenants).map(|index| format!("tenant-{index:05}")) {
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
        assert!(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -s {name} {}", self.0.id()))
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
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
    let read =
        |document| serde_json::to_value(serde_yaml::Value::deserialize(document).unwrap()).unwrap();
    serde_yaml::Deserializer::from_str(stream)
        .map(read)
        .filter(|document| !document.is_null())
        .collect()
}

/// Objects in an order that depends only on what they are.
pub fn sorted(mut objects: Vec<Value>) -> Vec<Value> {
    objects.iter_mut().for_each(Value::sort_all_objects);
    objects.sort_by_key(Value::to_string);
    objects
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A client for loopback, where the servers' certificates are their own.
pub fn http() -> ureq::Agent {
    let tls = ureq::tls::TlsConfig::builder()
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
