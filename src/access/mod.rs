//! Who may do what. It is decided here and nowhere else.
//!
//! A service asks in one of three ways: for a `Permission`, for the `Scope` of links that an actor
//! sees, or for proof that one link is theirs to read or to edit.

mod actor;
mod imports;
mod links;
mod permission;
mod scope;
mod shares;
mod webhooks;

pub use self::actor::Actor;
pub use self::links::{EditableId, EditableLink, Editor, ReadableLink};
pub use self::permission::Permission;
pub use self::scope::Scope;
pub use self::shares::OpenShare;
pub use self::webhooks::ManagedWebhook;

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use jiff::Timestamp;

    use super::*;
    use crate::model::account::{User, UserId};
    use crate::model::owner::{Owner, OwnerId};
    use crate::model::principal::Principal;
    use crate::model::team::{Membership, TeamRole};

    const TEAM: OwnerId = OwnerId(3);

    fn principal(id: i64, admin: bool, role: Option<TeamRole>) -> Principal {
        let user = User {
            id: UserId(id),
            name: "name".into(),
            password_hash: String::new(),
            admin,
            disabled: false,
            created_at: Timestamp::UNIX_EPOCH,
        };
        let membership = role.map(|role| Membership { team: Owner::team(TEAM, "crew"), role });
        Principal {
            user: user.into(),
            memberships: Vec::from_iter(membership),
            credential: None,
            token_team: None,
        }
    }

    fn user(role: Option<TeamRole>) -> Actor {
        Actor::of(Arc::new(principal(1, false, role)))
    }

    fn admin() -> Actor {
        Actor::of(Arc::new(principal(2, true, None)))
    }

    #[test]
    fn a_user_sees_their_own_links_and_their_teams_an_admin_all_and_a_stranger_none() {
        let owners = [OwnerId::NOBODY, OwnerId(1), OwnerId(2), TEAM];
        let seen = |actor: Actor| owners.map(|owner| actor.sees_links_of(owner));
        assert_eq!(seen(Actor::ANONYMOUS), [false; 4]);
        assert_eq!(seen(user(None)), [false, true, false, false]);
        assert_eq!(seen(user(Some(TeamRole::Viewer))), [false, true, false, true]);
        assert_eq!(seen(admin()), [true; 4]);
        assert_eq!(seen(Actor::OPERATOR), [true; 4]);
    }

    #[test]
    fn a_user_imports_only_for_themselves() {
        let named = Some(OwnerId(9));
        assert_eq!(user(None).owner_of_import(named), OwnerId(1));
        assert_eq!(admin().owner_of_import(named), OwnerId(9));
        assert_eq!(admin().owner_of_import(None), OwnerId(2));
        assert_eq!(Actor::OPERATOR.owner_of_import(named), OwnerId(9));
        assert_eq!(Actor::OPERATOR.owner_of_import(None), OwnerId::NOBODY);
    }

    #[test]
    fn long_work_goes_on_only_while_its_actor_has_lost_nothing() {
        let editor = user(Some(TeamRole::Editor)).focused_on(Owner::team(TEAM, "crew")).unwrap();
        let goes_on_as =
            |role| editor.require_rights_kept(TEAM, Some(principal(1, false, role))).is_ok();
        let roles = [Some(TeamRole::Owner), Some(TeamRole::Editor), Some(TeamRole::Viewer), None];
        assert_eq!(roles.map(goes_on_as), [true, true, false, false]);
        assert!(editor.require_rights_kept(TEAM, None).is_err());
        assert!(admin().require_rights_kept(TEAM, Some(principal(2, false, None))).is_err());
    }
}
