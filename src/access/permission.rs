//! The table of what takes which role, and which scope of a token.

use crate::model::token::{TokenLimits, TokenScope};

/// Each role may do all that those before it may.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Role {
    Anonymous,
    User,
    Admin,
    /// Whoever runs the command line, and so holds the database anyway.
    Operator,
}

#[derive(Debug, Clone, Copy)]
pub enum Permission {
    /// Make links while anonymous use is off, and without its rate limit.
    CreateLinksFreely,
    /// Give a link rules, a split or a fallback. Those can show a checker one page and a victim
    /// another, so their maker has to be known.
    SetChoices,
    /// Anonymous links all have one owner, so their makers would share one set of IDs.
    SetExternalIds,
    ReadLinks,
    EditLinks,
    ImportLinks,
    /// Change one's own tokens and single sign-on.
    ManageOwnAccount,
    /// Make a team, and do in one's teams what one's role there allows.
    UseTeams,
    /// Reach links whoever owns them, and put them on any domain.
    ReachAllLinks,
    /// Ban links, lift bans and change banned links.
    BanLinks,
    /// Import a key such as `PROMO.` that looks like another owner's `promo`.
    TakeLookalikeKeys,
    /// Import links for other users, and undo such an import.
    ImportForOthers,
    ManageUsers,
    /// Change domains, blocks and anonymous use, and deal with visitors' reports.
    ManageSite,
    DrawIds,
    ReadMetrics,
    /// Export and import more than links: users, hashes, domains, counters and the key secret.
    MoveServer,
    /// Make tokens and login links for any user.
    IssueCredentials,
    /// Change segment tags, and mark the database as restored.
    MaintainIds,
}

impl Permission {
    pub fn of_scope(scope: TokenScope) -> Self {
        match scope {
            TokenScope::Create => Self::CreateLinksFreely,
            TokenScope::Read => Self::ReadLinks,
            TokenScope::Write => Self::EditLinks,
            TokenScope::Metrics => Self::ReadMetrics,
            TokenScope::Ids => Self::DrawIds,
        }
    }

    pub(super) fn least_role(self) -> Role {
        match self {
            Self::CreateLinksFreely
            | Self::SetChoices
            | Self::SetExternalIds
            | Self::ReadLinks
            | Self::EditLinks
            | Self::ImportLinks
            | Self::ManageOwnAccount
            | Self::UseTeams => Role::User,
            Self::ReachAllLinks
            | Self::BanLinks
            | Self::TakeLookalikeKeys
            | Self::ImportForOthers
            | Self::ManageUsers
            | Self::ManageSite
            | Self::DrawIds
            | Self::ReadMetrics => Role::Admin,
            Self::MoveServer | Self::IssueCredentials | Self::MaintainIds => Role::Operator,
        }
    }

    pub(super) fn scope(self) -> Option<TokenScope> {
        match self {
            Self::CreateLinksFreely => Some(TokenScope::Create),
            Self::ReadLinks => Some(TokenScope::Read),
            Self::EditLinks | Self::BanLinks => Some(TokenScope::Write),
            Self::ReadMetrics => Some(TokenScope::Metrics),
            Self::DrawIds => Some(TokenScope::Ids),
            _ => None,
        }
    }

    /// A restricted token has no permission that is not named here.
    pub(super) fn is_within(self, limits: &TokenLimits) -> bool {
        match (self, self.scope()) {
            (Self::ReachAllLinks | Self::BanLinks, _) if limits.team.is_some() => false,
            (Self::ReachAllLinks | Self::SetChoices | Self::SetExternalIds, _) => {
                let of_links = [TokenScope::Create, TokenScope::Read, TokenScope::Write];
                of_links.into_iter().any(|scope| limits.has_scope(scope))
            }
            // These are the server's, so a team's token has them only by name.
            (Self::ReadMetrics | Self::DrawIds, _) if limits.scopes.is_none() => {
                limits.team.is_none()
            }
            (_, Some(scope)) => limits.has_scope(scope),
            (_, None) => !limits.restricts(),
        }
    }
}
