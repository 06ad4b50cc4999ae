//! The programs whose files are recognised, as a table. Column names are in their `normalized` form.

use super::field::{Field, normalized};
use crate::error::{Error, Result, quoted};

#[derive(Debug)]
pub struct Source {
    /// As `--source` takes it.
    pub name: &'static str,
    /// Follows "Read as".
    pub title: &'static str,
    /// A file is this source's if it has all the columns of one of these.
    signatures: &'static [Signature],
    /// Names that mean something else, or nothing, in other files. `None` leaves a column out.
    pub columns: &'static [(&'static str, Option<Field>)],
    /// Columns that show a link to lead elsewhere for some visitors, and are not imported.
    pub rule_columns: &'static [&'static str],
    /// What its links do where no column says.
    pub forwards_query: bool,
    pub times_are_utc: bool,
    pub tag_separators: &'static [char],
    /// It puts an apostrophe before a cell that starts with one of these.
    pub escaped_starts: &'static [char],
    /// Even without a scheme or a path, as for a domain's root.
    pub short_urls_have_host: bool,
    pub key_spelling: KeySpelling,
    /// A target that holds this is a template.
    pub template_mark: Option<&'static str>,
    pub warnings: &'static [SourceWarning],
}

/// What a source's files lack.
#[derive(Debug)]
pub struct SourceWarning {
    pub unless_column_for: Option<Field>,
    pub text: &'static str,
}

#[derive(Debug)]
enum Signature {
    Any(&'static [&'static str]),
    /// For names that an ordinary sheet may have too, but not alone.
    Exactly(&'static [&'static str]),
    /// For names that any database's table may have.
    InJson(&'static [&'static str]),
    /// Too little to go by, so the report only suggests the source.
    Perhaps(&'static [&'static str]),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum KeySpelling {
    /// As in a URL: percent-encoded, and perhaps after a slash.
    Path,
    BetweenSlashes,
    /// Every character is part of the key.
    Literal,
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

const DEFAULTS: Source = Source {
    name: "table",
    title: "a table of links",
    signatures: &[],
    columns: &[],
    rule_columns: &[],
    forwards_query: false,
    times_are_utc: false,
    tag_separators: &['|', ',', ';'],
    escaped_starts: &[],
    short_urls_have_host: false,
    key_spelling: KeySpelling::Path,
    template_mark: None,
    warnings: &[],
};

pub static TABLE: Source = DEFAULTS;
pub static LIST: Source = Source { name: "list", title: "a list of URLs", ..DEFAULTS };
pub static MAP: Source = Source { name: "map", title: "a map of keys to URLs", ..DEFAULTS };

pub static SNOWLINK: Source = Source {
    name: "snowlink",
    title: "a Snowlink export",
    signatures: &[
        Signature::Any(&["key", "shorturl", "url", "haspassword"]),
        Signature::Perhaps(&["key", "url", "haspassword"]),
    ],
    columns: &[
        ("owner", Some(Field::Owner)),
        ("team", Some(Field::Team)),
        ("createdby", Some(Field::CreatedBy)),
        ("banreason", Some(Field::BanReason)),
        ("rules", Some(Field::Rules)),
        ("split", Some(Field::Split)),
        ("forwardpath", Some(Field::ForwardPath)),
        ("fallbackurl", Some(Field::FallbackUrl)),
        ("externalid", Some(Field::ExternalId)),
    ],
    tag_separators: &[','],
    escaped_starts: &['=', '+', '-', '@', '\''],
    key_spelling: KeySpelling::Literal,
    ..DEFAULTS
};

pub static NETLIFY: Source = Source {
    name: "netlify",
    title: "Netlify redirects",
    columns: &[
        ("from", Some(Field::ShortUrl)),
        ("to", Some(Field::Url)),
        ("status", Some(Field::RedirectStatus)),
    ],
    forwards_query: true,
    ..DEFAULTS
};

/// The first that fits a file is its source.
pub static ALL: &[&Source] = &[
    &SNOWLINK,
    &Source {
        name: "shlink",
        title: "a Shlink export",
        signatures: &[
            Signature::Any(&["createdat", "shorturl", "longurl", "tags", "visits"]),
            Signature::InJson(&["shortcode", "shorturl", "longurl", "datecreated"]),
        ],
        columns: &[
            // Bots use up a visit limit too.
            ("visitssummarytotal", Some(Field::Uses)),
            ("redirectrules", Some(Field::Rules)),
            ("devicelongurls", Some(Field::DeviceUrls)),
        ],
        rule_columns: &["hasredirectrules"],
        forwards_query: true,
        tag_separators: &['|', ','],
        warnings: &[SourceWarning {
            unless_column_for: Some(Field::ExpiresAt),
            text: "Shlink's CSV has no validity dates, visit limits or rules, so those links come \
                   in open. Its API's answer has the dates and limits.",
        }],
        ..DEFAULTS
    },
    &Source {
        name: "yourls",
        title: "a YOURLS table",
        signatures: &[Signature::Any(&["keyword", "url", "timestamp", "clicks"])],
        times_are_utc: true,
        ..DEFAULTS
    },
    &Source {
        name: "yourls-plugin",
        title: "a YOURLS plugin export",
        signatures: &[Signature::Exactly(&["source", "target", "hits"])],
        columns: &[("source", Some(Field::Key))],
        key_spelling: KeySpelling::BetweenSlashes,
        ..DEFAULTS
    },
    &Source {
        name: "kutt",
        title: "a Kutt export",
        signatures: &[Signature::Any(&["address", "target", "banned", "visitcount"])],
        columns: &[("address", Some(Field::Key)), ("link", Some(Field::ShortUrl))],
        times_are_utc: true,
        ..DEFAULTS
    },
    &Source {
        name: "chhoto",
        title: "a Chhoto export",
        signatures: &[Signature::InJson(&["shortlink", "longlink", "hits"])],
        ..DEFAULTS
    },
    &Source {
        name: "dub",
        title: "a Dub export",
        signatures: &[
            Signature::Any(&["shortlink", "destinationurl", "clicks", "createdat"]),
            Signature::InJson(&["domain", "key", "url", "shortlink", "archived"]),
            Signature::Perhaps(&["shortlink", "destinationurl"]),
        ],
        columns: &[
            ("ios", Some(Field::IosUrl)),
            ("android", Some(Field::AndroidUrl)),
            ("geo", Some(Field::CountryUrls)),
            ("testvariants", Some(Field::Split)),
            ("testcompletedat", Some(Field::SplitUntil)),
            ("expiredurl", Some(Field::FallbackUrl)),
            ("externalid", Some(Field::ExternalId)),
        ],
        forwards_query: true,
        tag_separators: &[','],
        escaped_starts: &['=', '+', '-', '@'],
        short_urls_have_host: true,
        warnings: &[SourceWarning {
            unless_column_for: Some(Field::HasPassword),
            text: "Dub exports no passwords, expiry, disabled state, rules or A/B tests in its \
                   CSV, so those links come in open and with one target. It also leaves out \
                   archived links. Its API's answer has them all.",
        }],
        ..DEFAULTS
    },
    &Source {
        name: "bitly",
        title: "a Bitly export",
        signatures: &[
            Signature::Any(&["bitlink", "longurl"]),
            Signature::Any(&["link", "destinationurl", "customlink"]),
            Signature::Any(&["link", "destinationurl", "engagements"]),
            Signature::Any(&["link", "destinationurl", "engagementsmaxhistory"]),
        ],
        columns: &[("link", Some(Field::ShortUrl))],
        rule_columns: &["dynamicroutingdestinations"],
        short_urls_have_host: true,
        ..DEFAULTS
    },
    &Source {
        name: "polr",
        title: "a Polr table",
        signatures: &[Signature::Any(&["shorturl", "longurl", "secretkey", "isdisabled"])],
        ..DEFAULTS
    },
    &Source {
        name: "sink",
        title: "a Sink export",
        signatures: &[Signature::InJson(&["id", "slug", "url", "createdat", "updatedat"])],
        columns: &[
            ("title", Some(Field::Title)),
            ("comment", Some(Field::Title)),
            ("redirectwithquery", Some(Field::ForwardQuery)),
            // Sink warns visitors before it sends them on.
            ("unsafe", Some(Field::Disabled)),
        ],
        rule_columns: &["apple", "google", "geo"],
        ..DEFAULTS
    },
    &Source {
        name: "snapp",
        title: "a Snapp export",
        signatures: &[Signature::Any(&["shortcode", "originalurl", "secret", "hit"])],
        columns: &[
            ("hit", Some(Field::Clicks)),
            ("maxusages", Some(Field::MaxClicks)),
            ("limit", Some(Field::MaxClicks)),
            ("used", Some(Field::Uses)),
            // Its CSV has "[object Object]" for each tag.
            ("tags", None),
        ],
        ..DEFAULTS
    },
    &Source {
        name: "golink",
        title: "a golink export",
        signatures: &[Signature::Any(&["short", "long", "created", "lastedit"])],
        columns: &[("short", Some(Field::Key)), ("long", Some(Field::Url))],
        forwards_query: true,
        template_mark: Some("{{"),
        warnings: &[SourceWarning {
            unless_column_for: None,
            text: "golink ignores hyphens in a key, and passes on the path after it. Here hyphens \
                   count, and a link passes a path on once you turn that on for it.",
        }],
        ..DEFAULTS
    },
    &Source {
        name: "rebrandly",
        title: "a Rebrandly export",
        signatures: &[Signature::Any(&["slashtag", "destination"])],
        columns: &[
            ("slashtag", Some(Field::Key)),
            ("forwardparameters", Some(Field::ForwardQuery)),
            ("expiredat", Some(Field::ExpiresAt)),
        ],
        short_urls_have_host: true,
        ..DEFAULTS
    },
    &Source {
        name: "short.io",
        title: "a Short.io export",
        signatures: &[Signature::Any(&["originalurl", "path", "shorturl", "idstring"])],
        columns: &[
            ("path", Some(Field::Key)),
            ("clickslimit", Some(Field::MaxClicks)),
            ("redirecttype", Some(Field::RedirectStatus)),
            ("skipqs", Some(Field::DropQuery)),
            ("expiresat", Some(Field::ExpiresAt)),
            ("ttl", Some(Field::ExpiresAt)),
        ],
        rule_columns: &["iphoneurl", "androidurl", "spliturl", "expiredurl"],
        forwards_query: true,
        warnings: &[SourceWarning {
            unless_column_for: Some(Field::Clicks),
            text: "Short.io lists no clicks and no country rules. A link with a click limit \
                   starts again from 0, even if it was used up.",
        }],
        ..DEFAULTS
    },
    &NETLIFY,
    &MAP,
    &LIST,
    &TABLE,
];

pub fn named(name: &str) -> Result<&'static Source> {
    let wanted = normalized(name);
    ALL.iter().copied().find(|source| normalized(source.name) == wanted).ok_or_else(|| {
        let names: Vec<_> = ALL.iter().map(|source| source.name).collect();
        let detail =
            format!("{} is not a source. The sources are {}.", quoted(name), names.join(", "));
        Error::invalid("source", detail)
    })
}

/// `names` are normalized.
pub fn recognise(names: &[String], is_json: bool) -> &'static Source {
    let fits = |signature: &Signature| match *signature {
        Signature::Any(wanted) => has_all(names, wanted),
        Signature::Exactly(wanted) => {
            let named = names.iter().filter(|name| !name.is_empty()).count();
            has_all(names, wanted) && named == wanted.len()
        }
        Signature::InJson(wanted) => is_json && has_all(names, wanted),
        Signature::Perhaps(_) => false,
    };
    first_with(fits).unwrap_or(&TABLE)
}

pub fn resembled_by(names: &[String]) -> Option<&'static Source> {
    first_with(|signature| matches!(signature, Signature::Perhaps(some) if has_all(names, some)))
}

fn first_with(fits: impl Fn(&Signature) -> bool) -> Option<&'static Source> {
    ALL.iter().find(|source| source.signatures.iter().any(&fits)).copied()
}

fn has_all(names: &[String], wanted: &[&str]) -> bool {
    wanted.iter().all(|wanted| names.iter().any(|name| name == wanted))
}
