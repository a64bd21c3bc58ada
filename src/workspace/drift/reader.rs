//! Reads a cluster through kubectl, as far as its user may. It sends nothing but GET.

use std::time::Duration;

use rayon::prelude::*;

use crate::drift::{Call, Cause, Listing, Place, Resources, Survey, calls, calls_within_rights};
use crate::object::{Object, flatten};
use crate::problem::{Code, Problem};
use crate::sys::kubectl::{self, Answer, Kubectl};
use crate::sys::process::{Failure, RunError};
use crate::value::from_json;

/// How many namespaces' objects are held at a time.
const MOST_AT_ONCE: usize = 16;
const FORBIDDEN: &str = "Error from server (Forbidden)";
const FROM_SERVER: &str = "Error from server";
const NO_SUCH_TYPE: &str = "the server doesn't have a resource type";
/// What `api-resources` says if the server's discovery fails for some groups only.
const STALE_GROUPS: &str = "unable to retrieve the complete list of server APIs";

pub struct Reader {
    kubectl: Kubectl,
    /// `None` in a pod that has no kubeconfig.
    context: Option<String>,
}

/// A kind that a call did not get.
struct Gap<'a> {
    listing: &'a Listing,
    place: Place,
    /// `None` if the server does not have the kind in this version.
    cause: Option<Cause>,
}

struct Got<'a> {
    objects: Vec<Object>,
    gaps: Vec<Gap<'a>>,
}

impl Reader {
    /// It asks no server yet.
    pub fn open(context: Option<&str>, timeout: Duration) -> Result<Reader, Problem> {
        let mut kubectl = Kubectl::new(context, timeout)?;
        let context = match context {
            Some(context) => Some(context.to_owned()),
            None => current_context(&kubectl)?,
        };
        if let Some(context) = &context {
            kubectl.keep_to(context);
        }
        Ok(Reader { kubectl, context })
    }

    pub fn name(&self) -> &str {
        self.context.as_deref().unwrap_or("in-cluster")
    }

    pub fn resources(&self) -> Result<Resources, Problem> {
        let table = self.kubectl.run_to_end(&["api-resources", "--no-headers"]);
        let mut resources = Resources::parse(&String::from_utf8_lossy(&table.stdout));
        if let Some(error) = &table.error {
            // One broken aggregated API, such as that of metrics, must not keep the rest from being compared.
            let stale = error
                .stderr
                .lines()
                .find_map(|line| line.split_once(STALE_GROUPS));
            match stale {
                Some((_, groups)) if !resources.is_empty() => resources.set_stale(groups),
                _ => return Err(self.failure(error)),
            }
        }
        if resources.is_empty() {
            return Err(self.garbled());
        }
        Ok(resources)
    }

    pub fn read_into(&self, survey: &mut Survey) -> Result<(), Problem> {
        let background = survey.background();
        let mut held = Vec::new();
        let gaps = self.read(&background, &mut |object| held.push(object))?;
        for object in &held {
            survey.learn(object);
        }
        for object in held {
            survey.see(&object);
        }
        tell(survey, gaps);

        let rest = survey.rest();
        let gaps = self.read(&rest, &mut |object| survey.see(&object))?;
        tell(survey, gaps);
        Ok(())
    }

    fn read<'a>(
        &self,
        listings: &'a [Listing],
        found: &mut dyn FnMut(Object),
    ) -> Result<Vec<Gap<'a>>, Problem> {
        let mut gaps = Vec::new();
        for call in calls(listings) {
            gaps.extend(self.call(&call, found)?);
        }
        let refused = gaps.iter().filter(|gap| gap.is_refusal_of_all());
        let refused: Vec<&Listing> = refused.map(|gap| gap.listing).collect();
        for some in calls_within_rights(&refused).chunks(MOST_AT_ONCE) {
            for got in self.call_side_by_side(some) {
                let Got {
                    objects,
                    gaps: more,
                } = got?;
                objects.into_iter().for_each(&mut *found);
                gaps.extend(more);
            }
        }
        Ok(gaps)
    }

    /// For small calls, of which there may be one for each tenant.
    fn call_side_by_side<'a>(&self, calls: &[Call<'a>]) -> Vec<Result<Got<'a>, Problem>> {
        let get = |call: &Call<'a>| {
            let mut objects = Vec::new();
            let gaps = self.call(call, &mut |object| objects.push(object))?;
            Ok(Got { objects, gaps })
        };
        calls.par_iter().map(get).collect()
    }

    fn call<'a>(
        &self,
        call: &Call<'a>,
        found: &mut dyn FnMut(Object),
    ) -> Result<Vec<Gap<'a>>, Problem> {
        let result = if call.place == Place::ByName {
            self.get_by_name(call, found)
        } else {
            self.list(call, found)
        };
        let error = match result {
            Ok(Answer::Whole) => return Ok(Vec::new()),
            Ok(Answer::Garbled) => return Err(self.garbled()),
            Err(error) => error,
        };
        let is_complaint =
            |line: &&str| !line.starts_with("Warning:") && !kubectl::is_log_line(line);
        let complaints: Vec<&str> = error.stderr.lines().filter(is_complaint).collect();
        let is_of_a_kind =
            |line: &&str| line.starts_with(FROM_SERVER) || line.contains(NO_SUCH_TYPE);
        if !matches!(error.failure, Failure::Exit(_)) || !complaints.iter().any(is_of_a_kind) {
            return Err(self.failure(&error));
        }
        let gap = |listing, cause| Gap {
            listing,
            place: call.place.clone(),
            cause,
        };
        if let [only] = call.listings[..] {
            return Ok(vec![gap(only, cause_of(&complaints))]);
        }
        let mut gaps = Vec::new();
        for listing in &call.listings {
            if complaints.iter().any(|line| forbids(line, listing)) {
                gaps.push(gap(listing, Some(Cause::Forbidden)));
            }
        }
        if gaps.len() == complaints.len() {
            return Ok(gaps);
        }
        // Nothing says which kind the other complaints are about.
        for listing in &call.listings {
            if !complaints.iter().any(|line| forbids(line, listing)) {
                gaps.extend(self.call(&listing.ask(call.place.clone()), found)?);
            }
        }
        Ok(gaps)
    }

    fn list(&self, call: &Call, found: &mut dyn FnMut(Object)) -> Result<Answer, RunError> {
        let mut has_only_objects = true;
        let answer =
            self.kubectl
                .each_item(&call.arguments(), &mut |item| match Object::new(item) {
                    Ok(object) => found(object),
                    Err(_) => has_only_objects = false,
                })?;
        Ok(if has_only_objects {
            answer
        } else {
            Answer::Garbled
        })
    }

    /// kubectl prints nothing if none exists, and no list around a single one.
    fn get_by_name(&self, call: &Call, found: &mut dyn FnMut(Object)) -> Result<Answer, RunError> {
        let ended = self.kubectl.run_to_end(&call.arguments());
        let mut answer = Answer::Whole;
        if !ended.stdout.is_empty() {
            for item in flatten(from_json(&ended.stdout).unwrap_or_default()) {
                match Object::new(item.value) {
                    Ok(object) => found(object),
                    Err(_) => answer = Answer::Garbled,
                }
            }
        }
        ended.error.map_or(Ok(answer), Err)
    }

    fn failure(&self, error: &RunError) -> Problem {
        let mut problem = kubectl::failure(error);
        problem.message = format!(
            "cannot read the cluster of `{}`: {}",
            self.name(),
            problem.message
        );
        problem.hint(match error.failure {
            Failure::Start(_) => "beget drift needs kubectl on PATH",
            Failure::Timeout(_) => "check that the server can be reached, or raise --timeout",
            _ => "`kubectl config get-contexts` lists what --context takes, and `kubectl version` tries one",
        })
    }

    fn garbled(&self) -> Problem {
        let message = format!(
            "cannot read the cluster of `{}`: `kubectl` printed no list",
            self.name()
        );
        Problem::new(Code::Io, message)
            .hint("check that `kubectl` on PATH is not a wrapper that prints more")
    }
}

impl Gap<'_> {
    fn is_refusal_of_all(&self) -> bool {
        self.place == Place::Everywhere && self.cause == Some(Cause::Forbidden)
    }
}

fn tell(survey: &mut Survey, gaps: Vec<Gap>) {
    for gap in gaps {
        match &gap.cause {
            None => survey.is_not_served(gap.listing),
            // Git's objects were then asked for where they are.
            Some(cause) if gap.is_refusal_of_all() => survey.cannot_search(gap.listing, cause),
            Some(cause) => survey.cannot_read(gap.listing, &gap.place, cause),
        }
    }
}

fn cause_of(complaints: &[&str]) -> Option<Cause> {
    if complaints.iter().all(|line| line.contains(NO_SUCH_TYPE)) {
        None
    } else if complaints.iter().all(|line| line.starts_with(FORBIDDEN)) {
        Some(Cause::Forbidden)
    } else {
        Some(Cause::Failed(complaints.join("\n")))
    }
}

fn forbids(line: &str, listing: &Listing) -> bool {
    line.starts_with(&format!(
        "{FORBIDDEN}: {} is forbidden",
        listing.resource.name()
    ))
}

/// Without a context, kubectl would try localhost:8080.
fn current_context(kubectl: &Kubectl) -> Result<Option<String>, Problem> {
    match kubectl.run(&["config", "current-context"]) {
        Ok(printed) => Ok(Some(String::from_utf8_lossy(&printed).trim().into())),
        Err(error) if !matches!(error.failure, Failure::Exit(_)) => {
            Err(kubectl::failure(&error).hint("beget drift needs kubectl on PATH"))
        }
        Err(_) if std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() => Ok(None),
        Err(error) => {
            let mut problem = kubectl::failure(&error);
            problem.message = "kubectl has no current context".into();
            Err(problem.hint("pass --context, or set KUBECONFIG"))
        }
    }
}
