//! The fields of EPAM's Keycloak operator that it does not take back.
//!
//! It lays a realm's `spec` over what Keycloak has, and leaves out of a client whatever is empty, which Keycloak then
//! keeps. A field that is not listed here goes when it is removed.

pub struct Field {
    /// Below `spec`. A `*` stands for each key of a mapping, or each named item of a list.
    pub path: &'static str,
    pub stays: Stays,
    pub remedy: Remedy,
    /// Another field, from which the operator makes this one's value.
    pub unless: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stays {
    /// Any value takes the place of the earlier one.
    IfUnset,
    /// An empty one counts as unset.
    IfEmpty,
    /// The operator only ever adds to it.
    EachMember,
}

#[derive(Clone, Copy)]
pub enum Remedy {
    /// To write the value that stands for nothing, or for the default.
    WriteIt,
    KeepOne,
    ByHand,
}

pub const REALM: &[Field] = &[
    unset("displayName"),
    unset("displayHtmlName"),
    unset("organizationsEnabled"),
    unset("browserFlow"),
    unset("authenticationFlows.browserFlow"),
    unset("login"),
    unset("tokenSettings"),
    unset("sessions.*"),
    unset("themes.*"),
    unset("bruteForceDetection.*"),
    unset("browserSecurityHeaders.*"),
    unset("realmEventConfig.*"),
    unset("localization.internationalizationEnabled"),
    unset("localization.defaultLocale"),
    all_but_the_last("localization.supportedLocales"),
    all_but_the_last("passwordPolicy"),
    empty("frontendUrl"),
    empty("smtp"),
    each("localization.localizationTexts"),
    each("localization.localizationTexts.*"),
    each("userProfileConfig.attributes"),
    each("userProfileConfig.groups"),
    each("users"),
    each("users.*.realmRoles"),
];

pub const CLIENT: &[Field] = &[
    all_but_the_last("redirectUris").unless("webUrl"),
    all_but_the_last("webOrigins").unless("webUrl"),
    all_but_the_last("clientRolesV2").unless("clientRoles"),
    all_but_the_last("clientRoles").unless("clientRolesV2"),
    all_but_the_last("clientRolesV2.*.associatedClientRoles"),
    empty("webUrl"),
    empty("homeUrl").unless("webUrl"),
    empty("adminUrl"),
    unset("protocol"),
    unset("advancedSettings.accessTokenLifespan"),
    each("attributes"),
    each("authenticationFlowBindingOverrides"),
    each("defaultClientScopes"),
    each("optionalClientScopes"),
    each("realmRoles"),
];

/// These matter while the client has a service account.
pub const SERVICE_ACCOUNT: &[Field] = &[
    each("serviceAccount.clientRoles"),
    all_but_the_last("serviceAccount.groups"),
    all_but_the_last("serviceAccount.attributesV2").unless("serviceAccount.attributes"),
    all_but_the_last("serviceAccount.attributes").unless("serviceAccount.attributesV2"),
];

/// These matter while the client has `authorizationServicesEnabled`.
pub const AUTHORIZATION: &[Field] = &[unset("authorization")];

/// These matter while the client has `adminFineGrainedPermissionsEnabled`.
pub const ADMIN_PERMISSIONS: &[Field] = &[each("permission.scopePermissions")];

/// What stays besides under `reconciliationStrategy: addOnly`.
pub const ADD_ONLY: &[Field] = &[
    each("clientRolesV2"),
    each("clientRoles").unless("clientRolesV2"),
    each("protocolMappers"),
    each("serviceAccount.realmRoles"),
    each("serviceAccount.clientRoles.*.roles"),
    each("serviceAccount.groups"),
    each("serviceAccount.attributesV2"),
    each("authorization.*"),
];

const fn unset(path: &'static str) -> Field {
    Field::new(path, Stays::IfUnset, Remedy::WriteIt)
}

const fn empty(path: &'static str) -> Field {
    Field::new(path, Stays::IfEmpty, Remedy::ByHand)
}

const fn all_but_the_last(path: &'static str) -> Field {
    Field::new(path, Stays::IfEmpty, Remedy::KeepOne)
}

const fn each(path: &'static str) -> Field {
    Field::new(path, Stays::EachMember, Remedy::ByHand)
}

impl Field {
    const fn new(path: &'static str, stays: Stays, remedy: Remedy) -> Field {
        Field {
            path,
            stays,
            remedy,
            unless: None,
        }
    }

    const fn unless(mut self, other: &'static str) -> Field {
        self.unless = Some(other);
        self
    }
}
