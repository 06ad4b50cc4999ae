//! The fields that a column can feed, and the names that columns usually have for each.

use strum::{Display, EnumCount, EnumMessage, EnumString, VariantArray};

use crate::error::{Error, quoted};

/// Each has the API's name, if the API has it. The message is its label in the preview.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Display, EnumCount, EnumMessage, EnumString, VariantArray,
)]
#[strum(serialize_all = "snake_case", parse_err_ty = Error, parse_err_fn = unknown_field)]
pub enum Field {
    #[strum(message = "Target")]
    Url,
    #[strum(message = "Key")]
    Key,
    #[strum(message = "Short URL")]
    ShortUrl,
    #[strum(message = "Domain")]
    Domain,
    #[strum(message = "Title")]
    Title,
    #[strum(message = "Tags")]
    Tags,
    #[strum(message = "Clicks")]
    Clicks,
    #[strum(message = "Bots")]
    Bots,
    #[strum(message = "Made at")]
    CreatedAt,
    #[strum(message = "Starts at")]
    StartsAt,
    #[strum(message = "Expires at")]
    ExpiresAt,
    #[strum(message = "Click cap")]
    MaxClicks,
    #[strum(message = "Clicks used of the cap")]
    Uses,
    #[strum(message = "Status word")]
    Status,
    #[strum(message = "Is disabled")]
    Disabled,
    #[strum(message = "Is enabled")]
    Enabled,
    #[strum(message = "Is deleted")]
    Deleted,
    #[strum(to_string = "has_password", serialize = "password", message = "Has a password")]
    HasPassword,
    #[strum(message = "Redirect status")]
    RedirectStatus,
    #[strum(message = "Forwards the query")]
    ForwardQuery,
    #[strum(message = "Drops the query")]
    DropQuery,
    #[strum(message = "Aliases")]
    Aliases,
    #[strum(message = "Custom short URLs")]
    CustomUrls,
    #[strum(message = "Earlier addresses")]
    FormerKeys,
    #[strum(message = "Owner")]
    Owner,
    #[strum(message = "Team")]
    Team,
    #[strum(message = "Made by")]
    CreatedBy,
    #[strum(message = "Reason for a ban")]
    BanReason,
    #[strum(message = "Rules")]
    Rules,
    #[strum(message = "Target for iOS")]
    IosUrl,
    #[strum(message = "Target for Android")]
    AndroidUrl,
    #[strum(message = "Targets by device")]
    DeviceUrls,
    #[strum(message = "Targets by country")]
    CountryUrls,
    #[strum(message = "Split")]
    Split,
    #[strum(message = "End of the split")]
    SplitUntil,
    #[strum(message = "Forwards paths")]
    ForwardPath,
    #[strum(message = "Fallback")]
    FallbackUrl,
    #[strum(message = "External ID")]
    ExternalId,
}

fn unknown_field(name: &str) -> Error {
    let names: Vec<_> = Field::VARIANTS.iter().map(Field::to_string).collect();
    let detail = format!("{} is not a field. The fields are {}.", quoted(name), names.join(", "));
    Error::invalid("columns", detail)
}

impl Field {
    /// In their `normalized` form, the surest first.
    ///
    /// A row without a key is known again by its title, tags and options. So a new name for one of
    /// those makes a second import of an old file add its links again; give it to a source instead.
    #[rustfmt::skip]
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Url => &[
                "longurl", "destinationurl", "targeturl", "originalurl", "longlink", "originallink",
                "redirecturl", "fullurl", "url", "destination", "target", "redirectto", "link",
                "href", "urls", "links", "webaddress", "website",
            ],
            Self::Key => &[
                "shortcode", "keyword", "key", "slug", "customslug", "customkey", "shortkey",
                "backhalf",
            ],
            Self::ShortUrl => &["shorturl", "shortlink", "bitlink", "shortenedurl", "shortenedlink"],
            Self::Domain => &["domain", "shortdomain"],
            Self::Title => &["title", "name", "description", "notes", "note", "label"],
            Self::Tags => &["tags", "tag", "labels"],
            Self::Clicks => &[
                "visitssummarynonbots", "totalclicks", "clicks", "visits", "visitssummarytotal",
                "visitcount", "visitscount", "clickcount", "hits", "engagements", "totalengagements",
                "engagementsmaxhistory",
            ],
            Self::Bots => &["bots", "visitssummarybots"],
            Self::CreatedAt => &[
                "createdat", "datecreated", "created", "createdon", "creationdate", "createddate",
                "timestamp", "date",
            ],
            Self::StartsAt => &["startsat", "validsince", "metavalidsince", "validfrom"],
            Self::ExpiresAt => &[
                "expiresat", "expirein", "expirytime", "validuntil", "metavaliduntil", "expires",
                "expiry", "expiration", "expirydate", "expirationdate",
            ],
            Self::MaxClicks => &["maxclicks", "maxvisits", "metamaxvisits"],
            Self::Status => &["status"],
            Self::Disabled => &[
                "disabled", "isdisabled", "disabledat", "banned", "isbanned", "bannedat", "blocked",
                "isblocked", "inactive", "paused", "suspended",
            ],
            Self::Enabled => &["enabled", "isenabled", "active", "isactive"],
            Self::Deleted => &["deleted", "isdeleted", "deletedat", "purged"],
            Self::HasPassword => &[
                "haspassword", "password", "passwordhash", "passwordprotected", "protected",
                "isprotected", "secret", "hassecret", "secretkey",
            ],
            Self::RedirectStatus => &["redirectstatus"],
            Self::ForwardQuery => &["forwardquery"],
            Self::Aliases => &["aliases"],
            Self::CustomUrls => &["customlink", "customlinks", "custombitlink", "custombitlinks"],
            Self::FormerKeys => &["formerkeys"],
            Self::Uses | Self::DropQuery | Self::Owner | Self::Team | Self::CreatedBy | Self::BanReason
            | Self::Rules | Self::IosUrl | Self::AndroidUrl | Self::DeviceUrls | Self::CountryUrls
            | Self::Split | Self::SplitUntil | Self::ForwardPath | Self::FallbackUrl
            | Self::ExternalId => &[],
        }
    }

    /// Whether several columns can feed it. Any one of them closes the link.
    pub fn closes_link(self) -> bool {
        matches!(
            self,
            Self::Status | Self::Disabled | Self::Enabled | Self::Deleted | Self::HasPassword
        )
    }

    /// Several columns can feed these too, as long as they agree.
    pub fn gives_key(self) -> bool {
        matches!(self, Self::Key | Self::ShortUrl)
    }

    pub fn holds_json(self) -> bool {
        matches!(self, Self::Rules | Self::DeviceUrls | Self::CountryUrls | Self::Split)
    }

    pub fn label(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }
}

/// Lower-case letters and digits, without a remark in brackets such as "(UTC)". The sign in
/// "Clicks %" stays, since that is no count.
pub fn normalized(name: &str) -> String {
    let name = name.split(['(', '[', '（', '［']).next().unwrap_or_default();
    name.chars().filter(|c| c.is_alphanumeric() || *c == '%').flat_map(char::to_lowercase).collect()
}

pub fn normalized_names(names: &[String]) -> Vec<String> {
    names.iter().map(|name| normalized(name)).collect()
}

pub fn is_known(normalized_name: &str) -> bool {
    Field::VARIANTS.iter().any(|field| field.names().contains(&normalized_name))
}
