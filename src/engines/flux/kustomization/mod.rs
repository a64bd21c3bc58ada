//! A Kustomization, as kustomize-controller builds it.

use crate::engines::Tools;
use crate::logic::{Context, Expander, Expansion};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::rendered::Manager;

pub struct FluxKustomization(pub Tools);

impl Expander for FluxKustomization {
    fn expand(&self, _parent: &Object, _context: &Context) -> Result<Expansion, Vec<Problem>> {
        Err(Problem::new(Code::Internal, "not written yet").into())
    }

    fn is_external(&self) -> bool {
        true
    }

    fn manager(&self) -> Manager {
        Manager::KustomizeController
    }
}
