//! Label selectors, on labels that are known only in part.

use super::doubt::{Answer, Doubt, names_applier_marks};
use crate::admission::{Sender, UNKNOWN};
use crate::selector;
use crate::value::{Str, Value, value};

pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// All of its terms must hold.
pub struct Selector(Vec<Term>);

struct Term {
    key: Str,
    /// A `LabelSelector` with this term alone.
    alone: Value,
    compares_values: bool,
    is_on_applier_mark: bool,
}

impl Selector {
    pub fn new(selector: &Value) -> Selector {
        let mut terms = Vec::new();
        for (key, wanted) in selector["matchLabels"].entries() {
            let expression = value!({"key": key, "operator": "In", "values": [wanted]});
            terms.push(Term::new(&expression));
        }
        terms.extend(selector["matchExpressions"].items().iter().map(Term::new));
        Selector(terms)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn selects(&self, object: &Value, sender: Sender) -> Answer {
        let mut answer = Answer::Yes;
        for term in &self.0 {
            answer = answer.and(term.holds(&object["metadata"]["labels"], sender));
        }
        answer
    }

    /// `namespace` is `None` if it is not in the repository.
    pub fn selects_namespace(&self, name: &str, namespace: Option<&Value>) -> Answer {
        let mut answer = Answer::Yes;
        for term in &self.0 {
            let labels = namespace.map(|namespace| &namespace["metadata"]["labels"]);
            let holds = match labels {
                Some(labels) if term.key != NAME_LABEL || labels[NAME_LABEL] == name => {
                    term.holds(labels, Sender::Applier)
                }
                _ if term.key == NAME_LABEL => {
                    let labels = Value::from_iter([(NAME_LABEL, Value::from(name))]);
                    term.holds(&labels, Sender::Applier)
                }
                _ => Answer::Maybe(Doubt::ForeignNamespace),
            };
            answer = answer.and(holds);
        }
        answer
    }
}

impl Term {
    fn new(expression: &Value) -> Term {
        let key = expression["key"].text();
        Term {
            key: key.into(),
            alone: value!({"matchExpressions": [expression]}),
            compares_values: matches!(expression["operator"].text(), "In" | "NotIn"),
            is_on_applier_mark: names_applier_marks(key),
        }
    }

    fn holds(&self, labels: &Value, sender: Sender) -> Answer {
        if self.is_on_applier_mark && sender == Sender::Applier {
            return Answer::Maybe(Doubt::ApplierMarks);
        }
        if self.compares_values && labels[self.key.as_str()] == UNKNOWN {
            return Answer::Maybe(Doubt::UnknownMetadata);
        }
        Answer::from(selector::matches(&self.alone, labels))
    }
}
