//! An App's Entra ID client, for NAIS's Azurerator.

use schemars::JsonSchema;
use serde::Deserialize;

use super::access::{ANY, AccessPolicy};
use crate::builtins::build::{Build, annotated, some};
use crate::problem::{Code, Problem};
use crate::syntax;
use crate::value::{Value, value};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct EntraId {
    /// Makes the client. The app's inbound rules say who may get tokens for it.
    enabled: bool,
    /// Where users may be sent back to. The default is `/oauth2/callback` at each ingress.
    #[schemars(inner(pattern(r"^https?://")))]
    reply_urls: Vec<String>,
    /// The object IDs of the groups whose members may sign in.
    groups: Vec<String>,
    /// Lets every user of the tenant sign in.
    allow_all_users: Option<bool>,
    /// Keeps the client in Entra ID when the App is removed.
    preserve: bool,
}

impl EntraId {
    /// Gives the name of the Secret that the operator makes. It never changes, as that would rotate the credentials.
    pub fn add(
        &self,
        build: &mut Build,
        policy: &AccessPolicy,
        hosts: &[String],
    ) -> Option<String> {
        let secret = self.enabled.then(|| format!("azure-{}", build.name))?;
        let mut callers = Vec::new();
        for (index, rule) in policy.inbound.rules.iter().enumerate() {
            let namespace = rule.namespace.as_deref().unwrap_or(build.namespace);
            if rule.application == ANY || namespace == ANY {
                let warning = Problem::new(
                    Code::IdleRule,
                    "Entra ID has no wildcards, so this rule lets no one get tokens",
                );
                build.report(warning.field(format!("spec.accessPolicy.inbound.rules[{index}]")));
            } else {
                callers.push(value!({"application": rule.application, "namespace": namespace, "cluster": rule.cluster, "permissions": rule.permissions}));
            }
        }
        let usual = hosts
            .iter()
            .filter(|host| self.reply_urls.is_empty() && !host.starts_with('*'))
            .map(|host| format!("https://{host}/oauth2/callback"));
        let urls: Vec<Value> = usual
            .chain(self.reply_urls.clone())
            .map(|url| value!({"url": url}))
            .collect();
        let groups: Vec<Value> = self.groups.iter().map(|id| value!({"id": id})).collect();
        let spec = value!({
            "secretName": secret,
            "tenant": build.optional_value("entraId.tenant", syntax::DNS_SUBDOMAIN),
            "preAuthorizedApplications": some(callers),
            "replyUrls": some(urls),
            "allowAllUsers": self.allow_all_users,
            "claims": some(groups).map(|groups| value!({"groups": groups})),
        });
        let metadata = annotated(
            build.meta(build.name),
            self.preserve.then_some(("azure.nais.io/preserve", "true")),
        );
        build.add_custom("nais.io/v1", "AzureAdApplication", metadata, spec);
        Some(secret)
    }
}
