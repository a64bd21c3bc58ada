//! KeycloakRealm and KeycloakClient, for EPAM's Keycloak operator.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Spec;
use super::build::{Build, PROTECTED, VERBATIM, annotated, invalid, some};
use super::workload::KeyRef;
use crate::problem::{Code, Problem};
use crate::syntax;
use crate::value::{Value, value};

const API_VERSION: &str = "v1.edp.epam.com/v1";
const PRESERVE: (&str, &str) = ("edp.epam.com/preserve-resources-on-deletion", "true");

/// A realm in the platform's Keycloak. Removing it from Git deletes neither the realm nor its users.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct KeycloakRealm {
    /// The realm's name in Keycloak, which cannot change. The default is the KeycloakRealm's.
    #[schemars(pattern(r"^[A-Za-z0-9][A-Za-z0-9._-]*$"))]
    realm_name: Option<String>,
    /// The name on the login page.
    display_name: Option<String>,
    /// The URL at which users reach the realm, if it is not Keycloak's own.
    #[schemars(pattern(r"^https?://"))]
    frontend_url: Option<String>,
    /// The theme of the login page.
    login_theme: Option<String>,
    /// Lets anyone make an account.
    registration: Option<bool>,
    /// Offers to reset a forgotten password by e-mail.
    reset_password: Option<bool>,
    /// Makes users confirm their e-mail address.
    verify_email: Option<bool>,
    /// Locks an account for a while after repeated failures.
    brute_force_protection: Option<bool>,
    /// Keycloak's password rules by type, such as `length: "12"`.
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
    /// Where Keycloak may send users back to.
    #[serde(default)]
    redirect_uris: Vec<String>,
    /// The origins that may call Keycloak from a browser.
    #[serde(default)]
    web_origins: Vec<String>,
    /// The client's own roles.
    #[serde(default)]
    roles: Vec<String>,
    /// The client scopes that it always gets, in place of the realm's defaults.
    #[serde(default)]
    scopes: Vec<String>,
    /// Lets it get tokens of its own, with no user.
    #[serde(default)]
    service_account: bool,
    /// The Secret that holds its secret. Without it, the operator makes `keycloak-client-<name>-secret`.
    secret: Option<KeyRef>,
}

impl Spec for KeycloakRealm {
    const CHILDREN: &str = "v1.edp.epam.com/v1/KeycloakRealm";

    fn expand(self, build: &mut Build) {
        let (realm, at) = self
            .realm_name
            .as_deref()
            .map_or((build.name, "metadata.name"), |name| {
                (name, "spec.realmName")
            });
        if realm.eq_ignore_ascii_case("master") {
            build.refuse(at, "`master` is the realm that administers all others");
        }
        build.claim(at, format!("the realm `{}`", realm.to_lowercase()));
        let has_login = self
            .registration
            .or(self.reset_password)
            .or(self.verify_email)
            .is_some();
        let policy: Vec<Value> = self
            .password_policy
            .iter()
            .map(|(rule, setting)| value!({"type": rule, "value": setting}))
            .collect();
        let spec = value!({
            "realmName": realm,
            "keycloakRef": {"kind": "ClusterKeycloak", "name": build.value("keycloak.instance", syntax::DNS_SUBDOMAIN)},
            "displayName": self.display_name,
            "frontendUrl": self.frontend_url,
            "themes": self.login_theme.map(|theme| value!({"loginTheme": theme})),
            "login": has_login.then(|| value!({"userRegistration": self.registration, "forgotPassword": self.reset_password, "verifyEmail": self.verify_email})),
            "bruteForceDetection": self.brute_force_protection.map(|is_on| value!({"bruteForceProtected": is_on})),
            "passwordPolicy": some(policy),
        });
        build.add_custom(
            API_VERSION,
            "KeycloakRealm",
            annotated(
                metadata(build, &spec),
                PROTECTED.into_iter().chain([PRESERVE]),
            ),
            spec,
        );
    }
}

impl Spec for KeycloakClient {
    const CHILDREN: &str = "v1.edp.epam.com/v1/KeycloakClient";

    fn expand(self, build: &mut Build) {
        let (id, at) = self
            .client_id
            .as_deref()
            .map_or((build.name, "metadata.name"), |id| (id, "spec.clientId"));
        let realm = self.realm_name(build).to_lowercase();
        build.claim(at, format!("the client `{id}` of the realm `{realm}`"));
        build.require_unique(self.roles.iter().map(String::as_str), |index| {
            format!("spec.roles[{index}]")
        });
        for (field, is_set) in [
            ("secret", self.secret.is_some()),
            ("serviceAccount", self.service_account),
        ] {
            if self.public && is_set {
                build.refuse(
                    format!("spec.{field}"),
                    format!("a public client cannot have a `{field}`"),
                );
            }
        }
        for (index, uri) in self
            .redirect_uris
            .iter()
            .enumerate()
            .filter(|(_, uri)| !uri.contains(":/") || uri.trim_end_matches('*').contains('*'))
        {
            build.refuse(
                format!("spec.redirectUris[{index}]"),
                format!("`{uri}` must be an absolute URI, with `*` only at its end"),
            );
        }
        let spec = value!({
            "clientId": id,
            "realmRef": {"kind": "KeycloakRealm", "name": self.realm},
            "name": self.display_name,
            "protocol": "openid-connect",
            "public": self.public,
            "attributes": self.public.then(|| value!({"pkce.code.challenge.method": "S256", "post.logout.redirect.uris": "+"})),
            "redirectUris": some(self.redirect_uris),
            "webOrigins": some(self.web_origins),
            "clientRolesV2": some(self.roles.iter().map(|role| value!({"name": role})).collect::<Vec<_>>()),
            "defaultClientScopes": some(self.scopes),
            "serviceAccount": self.service_account.then(|| value!({"enabled": true})),
            "secret": self.secret.map(|KeyRef { name, key }| format!("${name}:{key}")),
        });
        build.add_custom(API_VERSION, "KeycloakClient", metadata(build, &spec), spec);
    }
}

impl KeycloakClient {
    /// The realm's name in Keycloak, as far as the tree tells.
    fn realm_name(&self, build: &mut Build) -> String {
        if let Some(realm) =
            build
                .context
                .builtin_input("KeycloakRealm", build.namespace, &self.realm)
        {
            return realm
                .object
                .value
                .at("spec.realmName")
                .as_str()
                .unwrap_or(&self.realm)
                .into();
        }
        let realms: Vec<_> = build
            .context
            .builtin_inputs("KeycloakRealm")
            .map(|realm| &realm.object.id)
            .collect();
        let beside: Vec<&str> = realms
            .iter()
            .filter(|id| id.namespace == build.namespace)
            .map(|id| id.name.as_str())
            .collect();
        let message = format!(
            "`{}` has no KeycloakRealm `{}`",
            build.namespace, self.realm
        );
        if let Some(elsewhere) = realms.iter().find(|id| id.name == self.realm) {
            build.report(invalid("spec.realm", message).hint(format!(
                "the operator cannot reach across namespaces, and that realm is in `{}`",
                elsewhere.namespace
            )));
        } else if !beside.is_empty() {
            build.report(
                Problem::new(Code::MissingReference, message)
                    .field("spec.realm")
                    .choose_from(&self.realm, beside),
            );
        }
        self.realm.clone()
    }
}

/// Keycloak has `${…}` placeholders of its own.
fn metadata(build: &Build, spec: &Value) -> ObjectMeta {
    annotated(
        build.meta(build.name),
        VERBATIM
            .into_iter()
            .filter(|_| spec.to_string().contains("${")),
    )
}
