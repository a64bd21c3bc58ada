//! The rules that differ between releases of Kubernetes, for a server with its default feature gates.

use crate::problem::Findings;
use crate::schema::Release;

#[derive(Clone, Copy)]
pub enum Feature {
    CheckedScaleTarget,
    /// Without it, a StatefulSet is stored whatever its pods and claims are like.
    CheckedStatefulTemplates,
    CheckedUserNamespaces,
    MergedSpreadKeys,
    PodResources,
    HostNameOverride,
    ImageVolumes,
    RestartRules,
    ScalingTolerance,
    VariablesFromFiles,
    RelaxedServiceNames,
    ResizingInitContainers,
    ResizingSuspendedJobs,
    RestartingAllContainers,
    CertificateProjections,
    /// An image volume needs its `reference` in a template too, and not only in a Pod.
    CheckedImageTemplates,
    ScalingToZero,
    UnavailableStatefulPods,
}

impl Feature {
    /// Whether the release that these findings are for has it.
    pub fn is_on(self, findings: &Findings) -> bool {
        findings.minor().unwrap_or(Release::DEFAULT_MINOR) >= self.first_minor()
    }

    fn first_minor(self) -> u32 {
        match self {
            Feature::CheckedScaleTarget
            | Feature::CheckedStatefulTemplates
            | Feature::CheckedUserNamespaces
            | Feature::MergedSpreadKeys
            | Feature::PodResources => 34,
            Feature::HostNameOverride
            | Feature::ImageVolumes
            | Feature::RestartRules
            | Feature::ScalingTolerance
            | Feature::VariablesFromFiles => 35,
            Feature::RelaxedServiceNames
            | Feature::ResizingInitContainers
            | Feature::ResizingSuspendedJobs
            | Feature::RestartingAllContainers => 36,
            Feature::CertificateProjections
            | Feature::CheckedImageTemplates
            | Feature::ScalingToZero
            | Feature::UnavailableStatefulPods => 37,
        }
    }
}
