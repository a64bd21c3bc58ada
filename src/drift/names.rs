//! The field managers, labels and annotations by which appliers are known in a cluster.

pub const FLUX: &str = "kustomize-controller";
pub const HELM: &str = "helm-controller";
pub const ARGO_CD: &str = "argocd-controller";
pub const METACONTROLLER: &str = "metacontroller";
pub const KUBECTL_APPLY: &str = "kubectl-client-side-apply";
/// The server's name for whoever wrote an object that had no `managedFields` at its first apply.
pub const FORGOTTEN: &str = "before-first-apply";

pub const KUSTOMIZATION_NAME: &str = "kustomize.toolkit.fluxcd.io/name";
pub const KUSTOMIZATION_NAMESPACE: &str = "kustomize.toolkit.fluxcd.io/namespace";
pub const RELEASE_NAME: &str = "helm.toolkit.fluxcd.io/name";
pub const RELEASE_NAMESPACE: &str = "helm.toolkit.fluxcd.io/namespace";
pub const ARGO_CD_INSTANCE: &str = "argocd.argoproj.io/instance";
pub const INSTANCE: &str = "app.kubernetes.io/instance";
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

pub const ARGO_CD_HOOK: &str = "argocd.argoproj.io/hook";
pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
/// Helm's own, where [`RELEASE_NAME`] is Flux's.
pub const HELM_RELEASE_NAME: &str = "meta.helm.sh/release-name";
