//! Runs Kustomize: for a KustomizeBase, an environment's last step, and Flux's kinds.

mod bundle;
mod failure;
mod gather;
mod last_step;
mod origin;
mod references;
mod remote_base;
mod secret_values;

pub use bundle::{Built, Bundle};
pub use gather::{Gatherer, RemoteBases};
pub use last_step::KustomizeComponent;
pub use origin::{Origin, Provenance};
pub use references::Role;
pub use remote_base::looks_remote;

use super::Tools;
use crate::builtins::{KustomizeBase, parse_spec};
use crate::logic::{Context, Expander, Expansion};
use crate::object::Object;
use crate::problem::Problem;
use crate::secrets;
use crate::value::{Value, value};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The logic of a KustomizeBase.
pub struct KustomizeBuild(pub Tools);

impl Expander for KustomizeBuild {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        let KustomizeBuild(tools) = self;
        let spec: KustomizeBase = parse_spec(parent)?;
        let origin = Origin::repository(tools);
        let mut gatherer = Gatherer::new(&tools.cache, RemoteBases::Refuse);
        let folder = gatherer
            .add_path(&origin, &spec.path)
            .map_err(|problem| problem.field("spec.path"))?;
        context.surroundings.note_content(&gatherer.bundle.digest());
        context
            .surroundings
            .note_paths(gatherer.bundle.paths_in_repository());
        let built = gatherer
            .bundle
            .build(&tools.cache, &folder)
            .map_err(|failure| failure.into_problem(&gatherer.bundle, &folder))?;
        Ok(Expansion {
            children: values(built),
            warnings: gatherer.warnings,
            ..Expansion::default()
        })
    }
}

/// The files of the repository that a build of `path` would read, as far as they can be found. Kustomize does not run.
pub fn files_of_kustomization(tools: &Tools, path: &str) -> Vec<String> {
    let mut gatherer = Gatherer::new(&tools.cache, RemoteBases::Refuse);
    gatherer.add_path(&Origin::repository(tools), path).ok();
    gatherer.bundle.paths_in_repository()
}

/// Applies the `patches` and `images` of `kustomization`, as a post-renderer does. The objects keep their order.
pub fn transform(
    tools: &Tools,
    objects: &[Value],
    kustomization: &Value,
) -> Result<Vec<Value>, Problem> {
    let mut own = value!({"resources": ["objects.yaml"], "sortOptions": {"order": "fifo"}});
    own.set("patches", inline_patches(&kustomization["patches"]));
    own.set("images", kustomization["images"].clone());
    let mut bundle = Bundle::default();
    bundle.add_made_up("objects.yaml", stream(objects));
    bundle.add_made_up(FILE_NAMES[0], own.to_string());
    let failure = match bundle.build(&tools.cache, "") {
        Ok(built) => return Ok(values(built)),
        Err(failure) => failure,
    };
    let mut hidden = secrets::Values::default();
    for object in objects {
        hidden.add_secrets_in(object);
    }
    let mut problem = failure.into_problem(&bundle, "");
    secrets::redact(std::slice::from_mut(&mut problem), &hidden);
    Err(problem)
}

/// Patches as Flux's kinds have them, which name no file.
pub fn inline_patches(patches: &Value) -> Vec<Value> {
    let mut inline = Vec::new();
    for patch in patches.items() {
        let mut kept = value!({"patch": patch["patch"].clone()});
        if patch["target"].is_set() {
            kept.set("target", patch["target"].clone());
        }
        inline.push(kept);
    }
    inline
}

fn values(built: Vec<Built>) -> Vec<Value> {
    built.into_iter().map(|object| object.value).collect()
}

/// As JSON, since Kustomize retypes some strings that YAML needs no quotes for.
fn stream(objects: &[Value]) -> String {
    let mut stream = String::new();
    for object in objects {
        stream.push_str("---\n");
        stream.push_str(&object.to_string());
        stream.push('\n');
    }
    stream
}
