//! KeycloakRealm and KeycloakClient, for EPAM's Keycloak operator.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::Deserialize;

use super::build::{Build, invalid};
use super::child_type::ChildType;
use super::manifest::{PROTECTED, annotate, annotated, non_empty, verbatim_if_needed};
use super::spec::Spec;
use super::workload::KeyRef;
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::syntax;
use crate::value::{Value, value};

const REALM: ChildType = ChildType::new("v1.edp.epam.com/v1", "KeycloakRealm");
const CLIENT: ChildType = ChildType::new("v1.edp.epam.com/v1", "KeycloakClient");

const PRESERVE_ANNOTATION: &str = "edp.epam.com/preserve-resources-on-deletion";

/// A realm in the platform's Keycloak. Removing it from Git deletes neither the realm nor its users.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct KeycloakRealm {
    /// The realm's name in Keycloak, which cannot change. The default is the KeycloakRealm's.
    #[schemars(pattern(r"^[A-Za-z0-9][A-Za-z0-9._-]*$"))]
    realm_name: Option<String>,
    /// The name on the login page. Keycloak keeps it if it is removed, and `""` clears it.
    display_name: Option<String>,
    /// The URL at which users reach the realm, if it is not Keycloak's own. Keycloak keeps it if it is removed.
    #[schemars(pattern(r"^https?://"))]
    frontend_url: Option<String>,
    /// The theme of the login page. Keycloak keeps it if it is removed, and `""` clears it.
    login_theme: Option<String>,
    /// Lets anyone make an account.
    registration: Option<bool>,
    /// Offers to reset a forgotten password by e-mail.
    reset_password: Option<bool>,
    /// Makes users confirm their e-mail address.
    verify_email: Option<bool>,
    /// Locks an account for a while after repeated failures. Without it, Keycloak keeps what it has.
    brute_force_protection: Option<bool>,
    /// Keycloak's password rules by type, such as `length: "12"`. With none, Keycloak keeps what it has.
    password_policy: BTreeMap<String, String>,
}

/// An OpenID Connect client in a realm of the same namespace.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeycloakClient {
    /// The name of a KeycloakRealm in the same namespace.
    #[schemars(extend("format" = "k8s-long-name"))]
    realm: String,
    /// The client's ID within the realm. The default is the KeycloakClient's name.
    #[schemars(length(min = 1))]
    client_id: Option<String>,
    /// The name that users see.
    display_name: Option<String>,
    /// Whether it has no secret, as in a browser or on a phone. Such a client must use PKCE.
    #[serde(default)]
    public: bool,
    /// Where Keycloak may send users back to. With none, Keycloak keeps what it has.
    #[serde(default)]
    redirect_uris: Vec<String>,
    /// The origins that may call Keycloak from a browser. With none, Keycloak keeps what it has.
    #[serde(default)]
    web_origins: Vec<String>,
    /// The client's own roles. With none, Keycloak keeps what it has.
    #[serde(default)]
    roles: Vec<String>,
    /// The client scopes that it always gets, besides the realm's defaults. Keycloak keeps one that is removed.
    #[serde(default)]
    scopes: Vec<String>,
    /// Lets it get tokens of its own, with no user.
    #[serde(default)]
    service_account: bool,
    /// The Secret that holds its secret. Without it, the operator makes `keycloak-client-<name>-secret`.
    secret: Option<KeyRef>,
}

impl Spec for KeycloakRealm {
    const CHILDREN: &[ChildType] = &[REALM];

    fn expand(self, build: &mut Build) {
        let realm = self.realm_name.as_deref().unwrap_or(build.name);
        let named_at = match self.realm_name {
            Some(_) => "spec.realmName",
            None => "metadata.name",
        };
        if realm.eq_ignore_ascii_case("master") {
            build.refuse(
                named_at,
                "`master` is the realm that administers all others",
            );
        }
        build.claim(named_at, format!("the realm `{}`", realm.to_lowercase()));

        let instance = build.value("keycloak.instance", syntax::DNS_SUBDOMAIN);
        let password_policy: Vec<Value> = self
            .password_policy
            .iter()
            .map(|(rule, setting)| value!({"type": rule, "value": setting}))
            .collect();
        let mut spec = value!({
            "realmName": realm,
            "keycloakRef": {"kind": "ClusterKeycloak", "name": instance},
            "displayName": self.display_name,
            "frontendUrl": self.frontend_url,
            "login": self.login(),
            "passwordPolicy": non_empty(password_policy),
        });
        if let Some(theme) = &self.login_theme {
            spec.set("themes", value!({"loginTheme": theme}));
        }
        if let Some(is_on) = self.brute_force_protection {
            spec.set(
                "bruteForceDetection",
                value!({"bruteForceProtected": is_on}),
            );
        }
        let mut metadata = annotated(metadata(build, &spec), PROTECTED);
        annotate(&mut metadata, PRESERVE_ANNOTATION, "true");
        build.add_custom(REALM, metadata, spec);
    }
}

impl KeycloakRealm {
    /// Without `login`, the operator leaves what Keycloak has, so removing `registration` would not close it. With it,
    /// the CRD makes each setting that is left out false.
    fn login(&self) -> Value {
        let settings = [self.registration, self.reset_password, self.verify_email];
        if settings.iter().all(Option::is_none) {
            return value!({"userRegistration": false, "forgotPassword": false, "verifyEmail": false});
        }
        value!({
            "userRegistration": self.registration,
            "forgotPassword": self.reset_password,
            "verifyEmail": self.verify_email,
        })
    }
}

impl Spec for KeycloakClient {
    const CHILDREN: &[ChildType] = &[CLIENT];

    fn expand(self, build: &mut Build) {
        let id = self.client_id.as_deref().unwrap_or(build.name);
        let named_at = match self.client_id {
            Some(_) => "spec.clientId",
            None => "metadata.name",
        };
        let realm = self.realm_name(build).to_lowercase();
        build.claim(
            named_at,
            format!("the client `{id}` of the realm `{realm}`"),
        );
        self.check(build);

        let roles: Vec<Value> = self
            .roles
            .iter()
            .map(|role| value!({"name": role}))
            .collect();
        let mut spec = value!({
            "clientId": id,
            "realmRef": {"kind": REALM.kind, "name": self.realm},
            "name": self.display_name,
            "protocol": "openid-connect",
            "public": self.public,
            "redirectUris": non_empty(self.redirect_uris),
            "webOrigins": non_empty(self.web_origins),
            "clientRolesV2": non_empty(roles),
            "defaultClientScopes": non_empty(self.scopes),
        });
        if self.public {
            let attributes = value!({
                "pkce.code.challenge.method": "S256",
                "post.logout.redirect.uris": "+",
            });
            spec.set("attributes", attributes);
        }
        if self.service_account {
            spec.set("serviceAccount", value!({"enabled": true}));
        }
        if let Some(KeyRef { name, key }) = self.secret {
            spec.set("secret", format!("${name}:{key}"));
        }
        build.add_custom(CLIENT, metadata(build, &spec), spec);
    }
}

impl KeycloakClient {
    fn check(&self, build: &mut Build) {
        build.require_unique(&self.roles, |index| format!("spec.roles[{index}]"));
        if self.public && self.secret.is_some() {
            build.refuse("spec.secret", "a public client cannot have a `secret`");
        }
        if self.public && self.service_account {
            build.refuse(
                "spec.serviceAccount",
                "a public client cannot have a `serviceAccount`",
            );
        }
        for (index, uri) in self.redirect_uris.iter().enumerate() {
            let is_absolute = uri.contains(":/");
            let has_inner_wildcard = uri.trim_end_matches('*').contains('*');
            if !is_absolute || has_inner_wildcard {
                build.refuse(
                    format!("spec.redirectUris[{index}]"),
                    format!("`{uri}` must be an absolute URI, with `*` only at its end"),
                );
            }
        }
    }

    /// The realm's name in Keycloak, as far as the tree tells.
    fn realm_name(&self, build: &mut Build) -> String {
        let context = build.context;
        let Some(realm) = context.builtin_input("KeycloakRealm", build.namespace, &self.realm)
        else {
            self.report_missing_realm(build);
            return self.realm.clone();
        };
        let written = realm.object.value.at("spec.realmName");
        written.as_str().unwrap_or(&self.realm).into()
    }

    /// Says nothing if the tree has no realm that could have been meant.
    fn report_missing_realm(&self, build: &mut Build) {
        let realms: Vec<&Id> = build
            .context
            .builtin_inputs("KeycloakRealm")
            .map(|realm| &realm.object.id)
            .collect();
        let message = format!(
            "`{}` has no KeycloakRealm `{}`",
            build.namespace, self.realm
        );
        if let Some(elsewhere) = realms.iter().find(|id| id.name == self.realm) {
            let hint = format!(
                "the operator cannot reach across namespaces, and that realm is in `{}`",
                elsewhere.namespace
            );
            build.report(invalid("spec.realm", message).hint(hint));
            return;
        }
        let in_namespace: Vec<&str> = realms
            .iter()
            .filter(|id| id.namespace == build.namespace)
            .map(|id| id.name.as_str())
            .collect();
        if !in_namespace.is_empty() {
            let problem = Problem::new(Code::MissingReference, message)
                .field("spec.realm")
                .choose_from(&self.realm, in_namespace);
            build.report(problem);
        }
    }
}

/// Keycloak has `${…}` placeholders of its own.
fn metadata(build: &Build, spec: &Value) -> ObjectMeta {
    verbatim_if_needed(build.meta(build.name), spec)
}
