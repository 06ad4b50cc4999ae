//! Single sign-on: whom the provider's word lets in, and as which user.

use std::net::IpAddr;

use super::{Accounts, SignOn, logins};
use crate::access::{Actor, Permission};
use crate::error::{Code, Error, Result, quoted};
use crate::model::account::{User, UserId, name_like};
pub use crate::oidc::Attempt;
use crate::oidc::Person;
use crate::store::records::SignedIn;

/// The provider's code, and the address that brought it.
pub struct Callback<'a> {
    pub attempt: &'a Attempt,
    pub code: &'a str,
    pub client: IpAddr,
}

pub struct SignedOn {
    pub user: User,
    /// The name that their new account could not get, since a user here has it.
    pub taken_name: Option<String>,
}

impl SignOn {
    async fn person(&self, callback: Callback<'_>) -> Result<Person> {
        self.failures.check(callback.client)?;
        let needs_groups =
            self.settings.user_group.is_some() || self.settings.admin_group.is_some();
        let person = self.provider.person(callback.attempt, callback.code, needs_groups).await;
        if person.as_ref().is_err_and(|error| !error.is_outage()) {
            self.failures.count(callback.client);
        }
        person
    }

    /// `None` if the groups have no say in it.
    fn is_admin(&self, person: &Person) -> Option<bool> {
        self.settings.admin_group.as_ref().map(|group| person.is_in(group))
    }

    fn admit(&self, person: &Person) -> Result<()> {
        let Some(group) = &self.settings.user_group else { return Ok(()) };
        if person.is_in(group) || self.is_admin(person) == Some(true) {
            return Ok(());
        }
        let finding = if person.groups.is_some() {
            "does not have you in it"
        } else {
            "named no groups for you"
        };
        let detail = format!(
            "Only the group {} may log in here, and the sign-in provider {finding}.",
            quoted(group)
        );
        Err(Error::new(Code::Forbidden, detail))
    }
}

impl Accounts {
    fn sign_on(&self) -> Result<&SignOn> {
        self.sign_on.as_ref().ok_or(Error::not_found("This server has no single sign-on."))
    }

    /// Where to send the browser.
    pub async fn sign_on_url(&self, attempt: &Attempt) -> Result<String> {
        self.sign_on()?.provider.login_url(attempt).await
    }

    /// The user whom the provider vouches for. At their first login, a new one.
    pub async fn finish_sign_on(&self, callback: Callback<'_>) -> Result<SignedOn> {
        let sign_on = self.sign_on()?;
        let person = sign_on.person(callback).await?;
        let admin = sign_on.is_admin(&person);
        if let Err(refusal) = sign_on.admit(&person) {
            self.changes.after(self.store.shut_out(person.identity, admin)).await?;
            return Err(refusal);
        }
        let name = name_like(person.name.as_ref().unwrap_or(&person.identity.subject));
        let signing_in = self.store.sign_in(person.identity, name.clone(), admin);
        let SignedIn { user, is_new } = self.changes.after(signing_in).await?;
        if user.disabled {
            return Err(logins::disabled());
        }
        Ok(SignedOn { taken_name: (is_new && user.name != name).then_some(name), user })
    }

    /// From now on, whoever the provider vouches for here logs in as `actor`. Says whether such a
    /// login would end their being an admin.
    pub async fn link_sign_on(&self, actor: &Actor, callback: Callback<'_>) -> Result<bool> {
        actor.require(Permission::ManageOwnAccount)?;
        let sign_on = self.sign_on()?;
        let person = sign_on.person(callback).await?;
        sign_on.admit(&person)?;
        let would_demote =
            actor.may(Permission::ManageUsers) && sign_on.is_admin(&person) == Some(false);
        let linking = self.store.link_identity(actor.id(), person.identity, actor.author());
        self.changes.after(linking).await?;
        Ok(would_demote)
    }

    /// Those who are linked to the provider that is set.
    pub async fn users_with_sign_on(&self, actor: &Actor) -> Result<Vec<UserId>> {
        actor.require(Permission::ManageUsers)?;
        let Some(sign_on) = &self.sign_on else { return Ok(Vec::new()) };
        self.store.users_of_issuer(sign_on.provider.issuer().into()).await
    }

    pub fn admin_group(&self) -> Option<&str> {
        self.sign_on.as_ref()?.settings.admin_group.as_deref()
    }

    pub async fn has_sign_on(&self, actor: &Actor) -> Result<bool> {
        let Some(sign_on) = &self.sign_on else { return Ok(false) };
        let identities = self.store.identities(actor.id()).await?;
        Ok(identities.iter().any(|identity| identity.issuer == sign_on.provider.issuer()))
    }

    pub async fn unlink_sign_on(&self, actor: &Actor) -> Result<()> {
        actor.require(Permission::ManageOwnAccount)?;
        if !self.takes_passwords || !self.store.user_by_id(actor.id()).await?.has_password() {
            let detail = "Single sign-on is your only way to log in, so it stays linked.";
            return Err(Error::conflict(detail));
        }
        self.store.unlink_identities(actor.id(), actor.author()).await.map(drop)
    }

    /// Says whether `user` was linked.
    pub async fn unlink_sign_on_of(&self, actor: &Actor, user: UserId) -> Result<bool> {
        actor.require(Permission::ManageUsers)?;
        self.store.unlink_identities(user, actor.author()).await
    }
}
