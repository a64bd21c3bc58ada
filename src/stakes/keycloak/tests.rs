//! Each expectation is from the operator's source.

use super::*;
use crate::yaml;

fn object(kind: &str, spec: &str) -> Object {
    let text = format!(
        "{{apiVersion: {GROUP}/v1, kind: {kind}, metadata: {{name: a}}, spec: {{{spec}}}}}"
    );
    Object::new(yaml::read_one("a.yaml", text.as_bytes()).unwrap().value).unwrap()
}

/// Each case is `BEFORE => AFTER => WHAT STAYS`.
fn check(kind: &str, cases: &[&str]) {
    for case in cases {
        let parts: Vec<&str> = case.split("=>").map(str::trim).collect();
        let found = leftovers(&object(kind, parts[0]), &object(kind, parts[1]));
        let what: Vec<&str> = found.iter().map(|one| one.what.as_str()).collect();
        assert_eq!(what.join("; "), parts[2], "{case}");
    }
}

#[test]
fn a_realm_keeps_what_is_left_out() {
    check(
        "KeycloakRealm",
        &[
            "login: {userRegistration: true} => => `spec.login`",
            "login: {loginWithEmail: false} => => `spec.login`",
            "login: {userRegistration: true} => login: {} =>",
            "login: {userRegistration: false, loginWithEmail: true} => =>",
            "displayName: A => displayName: '' =>",
            "frontendUrl: 'https://a' => frontendUrl: '' => `spec.frontendUrl`",
            "themes: {loginTheme: a, emailTheme: b} => themes: {emailTheme: b} => `spec.themes.loginTheme`",
            "bruteForceDetection: {bruteForceProtected: false} => =>",
            "passwordPolicy: [{type: a}, {type: b}] => passwordPolicy: [{type: b}] =>",
            "passwordPolicy: [{type: a}, {type: b}] => passwordPolicy: [] => `a`, `b` in `spec.passwordPolicy`",
            "users: [{username: a, realmRoles: [admin]}, {username: b, realmRoles: [admin]}] => users: [{username: b}]
              => `a` in `spec.users`; `admin` in `spec.users[0].realmRoles`",
            "keycloakRef: {name: a} => keycloakRef: {name: b} => the realm on the server `a`",
            "realmName: a, displayName: A => realmName: b => the realm `a`",
        ],
    );
    check(
        "ClusterKeycloakRealm",
        &["smtp: {connection: {host: a}} => => `spec.smtp`"],
    );
    check("KeycloakRealmGroup", &["displayName: A => =>"]);
}

#[test]
fn a_client_keeps_what_is_emptied() {
    check(
        "KeycloakClient",
        &[
            "redirectUris: [a, b] => redirectUris: [b] =>",
            "redirectUris: [a] => => `a` in `spec.redirectUris`",
            "redirectUris: [a], webOrigins: [a] => webUrl: b =>",
            "clientRoles: [a] => clientRolesV2: [{name: b}] =>",
            "defaultClientScopes: [a, b] => defaultClientScopes: [b, c] => `a` in `spec.defaultClientScopes`",
            "attributes: {a.b: c, post.logout.redirect.uris: x} => => `a.b` in `spec.attributes`",
            "attributes: {a.b: c} => attributes: {a.b: ''} =>",
            "name: A, public: true, secret: $a:b, protocol: openid-connect, protocolMappers: [{name: a}] => =>",
            "serviceAccount: {enabled: true, groups: [a]} => =>",
            "serviceAccount: {enabled: true, realmRoles: [a], clientRoles: [{clientId: b, roles: [c]}]}
              => serviceAccount: {enabled: true} => `b` in `spec.serviceAccount.clientRoles`",
            "authorization: {scopes: [a]} => authorizationServicesEnabled: true => `spec.authorization`",
            "clientRolesV2: [{name: a}, {name: b}] => clientRolesV2: [{name: b}], reconciliationStrategy: addOnly
              => `a` in `spec.clientRolesV2`",
            "clientRolesV2: [{name: a}] => reconciliationStrategy: addOnly => `a` in `spec.clientRolesV2`",
            "realmRef: {name: a} => realmRef: {name: b} => the client in the realm `a`",
        ],
    );
}
