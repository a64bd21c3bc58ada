//! An App's Entra ID client, for NAIS's Azurerator.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::Deserialize;

use super::access::{ANY, AccessPolicy, Rule};
use crate::builtins::build::Build;
use crate::builtins::child_type::ChildType;
use crate::builtins::manifest::{annotate, non_empty};
use crate::problem::{Code, Problem};
use crate::syntax;
use crate::value::{Value, value};

pub const APPLICATION: ChildType = ChildType::new("nais.io/v1", "AzureAdApplication");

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
    /// Adds the client if it is enabled, and gives the name of the Secret that the operator makes. That name never
    /// changes, as each change would rotate the credentials.
    pub fn add_client(
        &self,
        build: &mut Build,
        policy: &AccessPolicy,
        hosts: &[String],
    ) -> Option<String> {
        if !self.enabled {
            return None;
        }
        let secret = format!("azure-{}", build.name);
        let callers = pre_authorized_applications(build, &policy.inbound.rules);
        let tenant = build.optional_value("entraId.tenant", syntax::DNS_SUBDOMAIN);
        let mut spec = value!({
            "secretName": secret,
            "tenant": tenant,
            "preAuthorizedApplications": non_empty(callers),
            "replyUrls": non_empty(self.reply_urls(hosts)),
            "allowAllUsers": self.allow_all_users,
        });
        if !self.groups.is_empty() {
            let groups: Vec<Value> = self.groups.iter().map(|id| value!({"id": id})).collect();
            spec.set("claims", value!({"groups": groups}));
        }
        let mut metadata = build.meta(build.name);
        if self.preserve {
            annotate(&mut metadata, "azure.nais.io/preserve", "true");
        }
        build.add_custom(APPLICATION, metadata, spec);
        Some(secret)
    }

    /// Azurerator rewrites the Secret once the credentials are old, and revokes those that running pods have. It marks
    /// the Secret for Reloader, which restarts the workloads that ask for it.
    pub fn request_restarts(&self, deployment: &mut ObjectMeta) {
        if self.enabled {
            annotate(deployment, "reloader.stakater.com/search", "true");
        }
    }

    fn reply_urls(&self, hosts: &[String]) -> Vec<Value> {
        if !self.reply_urls.is_empty() {
            return self
                .reply_urls
                .iter()
                .map(|url| value!({"url": url}))
                .collect();
        }
        hosts
            .iter()
            .filter(|host| !host.starts_with('*'))
            .map(|host| value!({"url": format!("https://{host}/oauth2/callback")}))
            .collect()
    }
}

fn pre_authorized_applications(build: &mut Build, inbound: &[Rule]) -> Vec<Value> {
    let mut applications = Vec::new();
    for (index, rule) in inbound.iter().enumerate() {
        let peer = rule.peer(build.namespace);
        if peer.application == ANY || peer.namespace == ANY {
            let warning = Problem::new(
                Code::IdleRule,
                "Entra ID has no wildcards, so this rule lets no one get tokens",
            );
            build.report(warning.field(format!("spec.accessPolicy.inbound.rules[{index}]")));
            continue;
        }
        applications.push(value!({
            "application": peer.application,
            "namespace": peer.namespace,
            "cluster": rule.cluster,
            "permissions": rule.permissions,
        }));
    }
    applications
}
