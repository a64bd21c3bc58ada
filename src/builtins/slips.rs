//! Resources and amounts that Kubernetes would take for something other than what was meant.

use super::amount::Amount;
use super::job;
use crate::problem::{Code, Problem};
use crate::quantity::Quantity;
use crate::value::Step;

pub const GPU: &str = "nvidia.com/gpu";

/// No node offers these, so a pod that asks for one is never scheduled.
const NEARLY_GPU: [&str; 6] = [
    GPU,
    "nvidia.com/gpus",
    "nvidia.io/gpu",
    "nvidia/gpu",
    "nvidia/gpus",
    "nvida.com/gpu",
];

/// Below this, a number without a unit is not meant as bytes.
const MEBIBYTE: i64 = 1 << 20;
/// Up to this, such a number more likely stands for gibibytes of memory than for mebibytes.
const MOST_LIKELY_GIBIBYTES: i64 = 64;
/// From here on, a container's CPU is more likely meant in thousandths than in cores.
const FEWEST_UNLIKELY_CORES: i64 = 250;

/// Whether a name that is neither a resource nor a field seems to ask for GPUs.
pub fn means_gpus(name: &str) -> bool {
    name.to_lowercase().contains("gpu")
}

/// Says what to write instead, where a built-in kind's schema refuses a field whose purpose is plain.
pub fn advise_on_field(kind: &str, problem: &mut Problem) {
    if kind == "Job"
        && let Some(hint) = job::advice(problem)
    {
        problem.hint = Some(hint.into());
    }
    advise_on_gpus(kind, problem);
}

/// Says where GPUs are asked for, if that is what an unknown field tries to do.
fn advise_on_gpus(kind: &str, problem: &mut Problem) {
    let Some((Step::Key(key), holder)) = problem.path.0.split_last() else {
        return;
    };
    if problem.code != Code::UnknownField || !means_gpus(key) {
        return;
    }
    let is_in_resources = holder.last() == Some(&Step::Key("resources".into()));
    let hint = match kind {
        "Project" => format!("limit `{GPU}` with `quota: {{gpus: 1}}`"),
        "App" | "Container" | "Job" if is_in_resources => {
            format!("ask for a GPU with `limits: {{{GPU}: 1}}`")
        }
        "App" | "Container" | "Job" => {
            format!("ask for a GPU with `resources: {{limits: {{{GPU}: 1}}}}`")
        }
        _ => return,
    };
    problem.hint = Some(hint);
}

/// A warning for one of a container's requests or limits.
pub fn of_container(resource: &str, amount: &Amount) -> Option<Problem> {
    if resource != GPU && NEARLY_GPU.contains(&resource.to_lowercase().as_str()) {
        let message = format!("no node has `{resource}`, so the pod will not be scheduled");
        return Some(warning(message, GPU));
    }
    let written = amount.quantity().0;
    if resource == "cpu"
        && unit_of(&written).is_empty()
        && amount.size() >= Quantity::whole(FEWEST_UNLIKELY_CORES)
    {
        let message = format!("`{written}` is {written} whole cores");
        return Some(warning(message, &format!("{written}m")));
    }
    of_amount(resource, amount)
}

/// A warning for an amount whose unit is all but surely wrong. `resource` may also be a key of a quota.
pub fn of_amount(resource: &str, amount: &Amount) -> Option<Problem> {
    let name = resource.rsplit('/').next().unwrap_or(resource);
    let name = name
        .strip_prefix("requests.")
        .or(name.strip_prefix("limits."))
        .unwrap_or(name);
    let is_device = resource.contains('/') && name != "storage";
    match name {
        _ if is_device => None,
        "cpu" => of_cpu(amount),
        "memory" => of_bytes(amount, MOST_LIKELY_GIBIBYTES),
        "storage" | "ephemeral-storage" => of_bytes(amount, MEBIBYTE),
        _ if name.starts_with("hugepages-") => of_bytes(amount, 0),
        _ => None,
    }
}

fn of_cpu(amount: &Amount) -> Option<Problem> {
    let written = amount.quantity().0;
    let unit = unit_of(&written);
    let number = written.strip_suffix(unit)?;
    let meant = match unit {
        "M" | "Mi" => format!("{number}m"),
        "G" | "Gi" => number.into(),
        _ => return None,
    };
    let cores = amount.size().show_as_number();
    Some(warning(format!("`{written}` is {cores} cores"), &meant))
}

/// A bare number up to `most_gibibytes` is taken to mean `Gi`, and a larger one `Mi`.
fn of_bytes(amount: &Amount, most_gibibytes: i64) -> Option<Problem> {
    let size = amount.size();
    if size <= Quantity::ZERO || size >= Quantity::whole(MEBIBYTE) {
        return None;
    }
    let written = amount.quantity().0;
    match unit_of(&written) {
        "m" => {
            let message = format!(
                "`{written}` is {} bytes, as `m` means thousandths",
                size.as_f64()
            );
            let number = written.strip_suffix('m')?;
            Some(warning(message, &format!("{number}Mi")))
        }
        "" => {
            let is_few = size <= Quantity::whole(most_gibibytes);
            let unit = if is_few { "Gi" } else { "Mi" };
            let message = format!("`{written}` has no unit, and so counts bytes");
            Some(warning(message, &format!("{written}{unit}")))
        }
        _ => None,
    }
}

fn unit_of(written: &str) -> &str {
    written.trim_start_matches(|c: char| c.is_ascii_digit() || "+.".contains(c))
}

fn warning(message: String, meant: &str) -> Problem {
    Problem::warning(Code::Quantity, message).hint(format!("did you mean `{meant}`?"))
}
