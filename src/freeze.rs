//! The rule of freezing: a frozen parent keeps its children for as long as its `spec` stays the same.
//!
//! `render` remembers a run in its folder's kustomization, and `serve` in the parent's status. Each has its own
//! digest of the children, as both are stored formats.

/// One expansion of a frozen parent, as digests.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    pub spec: &'a str,
    /// `None` if the logic failed, or if nothing was recorded.
    pub children: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Continuity {
    /// There is no earlier run of this `spec`, so today's children count.
    NewRun,
    /// Today's logic gives the children that it gave then.
    Reproduced,
    /// Today's logic fails or gives other children, and the earlier ones stay.
    Held,
}

pub fn continuity(earlier: Option<Run>, today: Run) -> Continuity {
    let Some(earlier) = earlier else {
        return Continuity::NewRun;
    };
    if earlier.spec != today.spec {
        Continuity::NewRun
    } else if today.children.is_some() && today.children == earlier.children {
        Continuity::Reproduced
    } else {
        Continuity::Held
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_spec_starts_a_new_run() {
        let run = |spec, children| Run { spec, children };
        let cases = [
            (None, run("a", Some("1")), Continuity::NewRun),
            (
                Some(run("a", Some("1"))),
                run("b", Some("1")),
                Continuity::NewRun,
            ),
            (
                Some(run("a", Some("1"))),
                run("b", None),
                Continuity::NewRun,
            ),
            (
                Some(run("a", Some("1"))),
                run("a", Some("1")),
                Continuity::Reproduced,
            ),
            (
                Some(run("a", Some("1"))),
                run("a", Some("2")),
                Continuity::Held,
            ),
            (Some(run("a", Some("1"))), run("a", None), Continuity::Held),
            (Some(run("a", None)), run("a", None), Continuity::Held),
        ];
        for (earlier, today, expected) in cases {
            assert_eq!(
                continuity(earlier, today),
                expected,
                "{earlier:?} {today:?}"
            );
        }
    }
}
