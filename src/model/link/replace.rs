//! Replacing the start of targets, for when a site moves.

use std::sync::Arc;

use super::slip;
use super::target::{ExtraScheme, Target};
use crate::error::{Error, Result};
use crate::model::base::Base;
use crate::model::site::Site;

/// The start of a URL, spelt as targets are stored.
#[derive(Debug)]
pub struct Prefix {
    text: String,
    /// Whether it was typed without a path. `text` then ends in the slash that follows the host.
    ends_at_host: bool,
}

impl Prefix {
    pub fn parse(typed: &str, field: &'static str) -> Result<Self> {
        let typed = typed.trim();
        if ["http://", "https://"].contains(&typed) {
            return Ok(Self { text: typed.into(), ends_at_host: false });
        }
        let refusal = "Enter the start of a URL, like https://example.com/blog/.";
        let target = Target::parse_exported(typed).map_err(|_| Error::invalid(field, refusal))?;
        let is_root = target.authority_and_path().is_some_and(|(_, path)| path == "/");
        let ends_at_host = is_root && target.as_str().ends_with('/') && !typed.ends_with('/');
        Ok(Self { text: target.to_string(), ends_at_host })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// `rest` after this prefix, with one slash between them where a host ends on either side.
    fn followed_by(&self, rest: &str, replaced: &Self) -> String {
        let text = &self.text;
        if replaced.ends_at_host && !text.ends_with('/') && !rest.is_empty() {
            format!("{text}/{rest}")
        } else if text.ends_with('/') && !replaced.text.ends_with('/') {
            format!("{text}{}", rest.strip_prefix('/').unwrap_or(rest))
        } else {
            format!("{text}{rest}")
        }
    }
}

/// With all that is needed to judge a new target as the server would for any edit.
#[derive(Debug)]
pub struct Replacement {
    pub from: Prefix,
    pub to: Prefix,
    pub site: Arc<Site>,
    pub base: Base,
    /// The host that the caller asked.
    pub host: String,
    pub extra_schemes: Vec<ExtraScheme>,
}

impl Replacement {
    /// `None` if `url` does not start with the prefix.
    pub fn apply(&self, url: &str) -> Result<Option<Target>> {
        let Some(rest) = url.strip_prefix(self.from.as_str()) else { return Ok(None) };
        let text = self.to.followed_by(rest, &self.from);
        let target = Target::parse(&text, &self.extra_schemes)?;
        slip::check(&text, Some(&target))?;
        self.base.check_target(&self.site, &self.host, &target)?;
        Ok(Some(target))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(from: &str, to: &str, url: &str) -> Option<String> {
        let replacement = Replacement {
            from: Prefix::parse(from, "from").unwrap(),
            to: Prefix::parse(to, "to").unwrap(),
            site: Arc::default(),
            base: "https://s.example".parse().unwrap(),
            host: String::new(),
            extra_schemes: Vec::new(),
        };
        replacement.apply(url).unwrap().map(|target| target.to_string())
    }

    #[test]
    fn the_rest_of_a_target_is_kept_byte_for_byte() {
        let url = "https://old.example/blog/a%2fb?x=1+2#f";
        for (from, to, expected) in [
            ("https://old.example", "https://new.example", "new.example/blog/a%2fb"),
            ("OLD.example/", "new.example", "new.example/blog/a%2fb"),
            ("old.example", "new.example/v2", "new.example/v2/blog/a%2fb"),
            ("old.example/blog", "blog.example", "blog.example/a%2fb"),
            ("old.example/blog", "new.example/news", "new.example/news/a%2fb"),
            ("old.example/blog/", "new.example/news-", "new.example/news-a%2fb"),
        ] {
            let expected = format!("https://{expected}?x=1+2#f");
            assert_eq!(replaced(from, to, url), Some(expected), "{from} to {to}");
        }
        assert_eq!(
            replaced("http://", "https://", "http://a.example/").unwrap(),
            "https://a.example/"
        );
    }

    #[test]
    fn a_host_is_never_cut_or_extended() {
        assert_eq!(replaced("old.example", "new.example", "https://old.example.org/"), None);
        let joined = replaced("old.example/blog", "new.example", "https://old.example/blogroll");
        assert_eq!(joined.unwrap(), "https://new.example/roll");
    }
}
