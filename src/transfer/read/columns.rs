//! What a file's columns mean, and which shortener wrote it, judged by their names alone.
//!
//! Case, spacing, punctuation and order make no difference.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Snowlink,
    Shlink,
    Yourls,
    YourlsPlugin,
    Kutt,
    Chhoto,
    Dub,
    Bitly,
    Table,
    List,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Snowlink => "a Snowlink export",
            Self::Shlink => "a Shlink export",
            Self::Yourls => "a YOURLS table",
            Self::YourlsPlugin => "a YOURLS plugin export",
            Self::Kutt => "a Kutt export",
            Self::Chhoto => "a Chhoto export",
            Self::Dub => "a Dub export",
            Self::Bitly => "a Bitly export",
            Self::Table => "a table of links",
            Self::List => "a list of URLs",
        }
    }
}

/// The first source that has all of its names is the one.
const SIGNS: [(Source, &str); 11] = [
    (Source::Snowlink, "key url haspassword"),
    (Source::Shlink, "longurl shortcode"),
    (Source::Shlink, "longurl shorturl visits"),
    (Source::Yourls, "keyword url timestamp"),
    (Source::YourlsPlugin, "source target"),
    (Source::Kutt, "address target"),
    (Source::Chhoto, "shortlink longlink"),
    (Source::Dub, "shortlink destinationurl"),
    (Source::Bitly, "bitlink"),
    (Source::Bitly, "link customlink"),
    (Source::Bitly, "link engagements"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Url,
    Key,
    ShortUrl,
    CustomUrls,
    Aliases,
    Domain,
    Title,
    Tags,
    Created,
    Starts,
    Expires,
    Clicks,
    Bots,
    MaxClicks,
    RedirectStatus,
    ForwardQuery,
    Password,
    Disabled,
    Status,
    Owner,
    FormerKeys,
}

/// Each field's names, the surest first.
const NAMES: [(Field, &str); 21] = [
    (
        Field::Url,
        "longurl destinationurl targeturl originalurl longlink originallink redirecturl fullurl \
         url destination target redirectto link href urls links webaddress website",
    ),
    (Field::Key, "shortcode keyword key slug customslug customkey shortkey backhalf code alias"),
    (Field::ShortUrl, "shorturl shortlink bitlink shortenedurl shortenedlink short"),
    (Field::CustomUrls, "customlink customlinks custombitlink custombitlinks"),
    (Field::Aliases, "aliases alias"),
    (Field::Domain, "domain shortdomain"),
    (Field::Title, "title name description notes note label"),
    (Field::Tags, "tags tag labels"),
    (
        Field::Created,
        "createdat datecreated created createdon creationdate createddate timestamp date",
    ),
    (Field::Starts, "startsat validsince validfrom"),
    (
        Field::Expires,
        "expiresat expirein expirytime validuntil expires expiry expiration expirydate \
         expirationdate",
    ),
    (
        Field::Clicks,
        "clicks totalclicks visits visitcount visitscount clickcount hits engagements \
         totalengagements",
    ),
    (Field::Bots, "bots"),
    (Field::MaxClicks, "maxclicks maxvisits"),
    (Field::RedirectStatus, "redirectstatus"),
    (Field::ForwardQuery, "forwardquery"),
    (Field::Password, "haspassword password"),
    (Field::Disabled, "disabled banned"),
    (Field::Status, "status"),
    (Field::Owner, ""),
    (Field::FormerKeys, "formerkeys"),
];

/// Names too vague to mean anything outside one source's files.
const OWN_NAMES: [(Source, Field, &str); 5] = [
    (Source::Snowlink, Field::Owner, "owner"),
    (Source::YourlsPlugin, Field::Key, "source"),
    (Source::Kutt, Field::Key, "address"),
    (Source::Kutt, Field::ShortUrl, "link"),
    (Source::Bitly, Field::ShortUrl, "link"),
];

#[derive(Debug, Clone)]
pub struct Columns {
    pub source: Source,
    /// As the file spells them.
    pub names: Vec<String>,
    places: [Option<usize>; NAMES.len()],
}

impl Columns {
    pub fn new(names: Vec<String>) -> Self {
        let plain: Vec<_> = names.iter().map(|name| plain(name)).collect();
        let place = |name: &str| plain.iter().position(|plain| plain == name);
        let signed = |signs: &str| signs.split(' ').all(|name| place(name).is_some());
        let source = SIGNS.iter().find(|(_, signs)| signed(signs));
        let source = source.map_or(Source::Table, |(source, _)| *source);

        let mut places = [None; NAMES.len()];
        for (_, field, name) in OWN_NAMES.iter().filter(|(owner, ..)| *owner == source) {
            places[*field as usize] = place(name);
        }
        for (field, known) in NAMES {
            let free = known.split_whitespace().filter_map(place);
            let free = free.into_iter().find(|place| !places.contains(&Some(*place)));
            places[field as usize] = places[field as usize].or(free);
        }
        // Beside a column that is plainly the destination, "Link" is the short one.
        let url = places[Field::Url as usize].map(|place| plain[place].as_str());
        if url.is_some_and(|url| !matches!(url, "url" | "link")) {
            let short = &mut places[Field::ShortUrl as usize];
            *short = short.or(place("link"));
        }
        Self { source, names, places }
    }

    /// A file of nothing but URLs.
    pub fn list() -> Self {
        Self { source: Source::List, ..Self::new(vec!["url".into()]) }
    }

    pub fn place(&self, field: Field) -> Option<usize> {
        self.places[field as usize]
    }

    pub fn with_url_at(mut self, place: usize) -> Self {
        self.places[Field::Url as usize] = Some(place);
        self
    }

    pub fn is_known(&self, place: usize) -> bool {
        self.places.contains(&Some(place))
    }

    pub fn known(&self) -> usize {
        self.places.iter().flatten().count()
    }

    /// The names of the columns that are not imported.
    pub fn unused(&self) -> Vec<String> {
        let unused = self.names.iter().enumerate().filter(|(place, _)| !self.is_known(*place));
        unused.map(|(_, name)| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
    }
}

/// Lower-case letters and digits, without a remark in brackets such as "(UTC)".
fn plain(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or_default();
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(header: &str) -> Columns {
        Columns::new(header.split(',').map(str::to_owned).collect())
    }

    #[test]
    fn link_is_the_target_only_where_nothing_else_is() {
        for (header, source, url, short) in [
            ("Name,LINK", Source::Table, 1, None),
            ("Link,URL", Source::Table, 1, None),
            ("Link,Destination", Source::Table, 1, Some(0)),
            ("Long URL ,Custom Bitlink,Bitlink", Source::Bitly, 0, Some(2)),
            ("link,target,address", Source::Kutt, 1, Some(0)),
        ] {
            let columns = columns(header);
            let found = (columns.source, columns.place(Field::Url), columns.place(Field::ShortUrl));
            assert_eq!(found, (source, Some(url), short), "{header}");
        }
    }

    #[test]
    fn a_campaigns_source_is_no_key() {
        let columns = columns("url,source,Created (UTC)");
        assert_eq!((columns.place(Field::Key), columns.place(Field::Created)), (None, Some(2)));
        assert_eq!(columns.unused(), ["source"]);
    }
}
