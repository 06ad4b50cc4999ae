//! What the page shows.

use std::borrow::Cow;

use actix_web::HttpResponse;
use askama::Template;
use jiff::Timestamp;

use super::actions::Action;
use super::tester::{self, Outcome, TestQuery};
use super::{rule_form, split_form};
use crate::access::ReadableLink;
use crate::app::App;
use crate::error::Result;
use crate::model::link::attribute::Attribute;
use crate::model::link::choice::{self, MAX_RULES, Rule};
use crate::model::link::conditions::Clause;
use crate::model::link::dead_rule::why_dead;
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::link_view::LinkView;
use crate::web::reply;

#[derive(Template)]
#[template(path = "rules/page.html")]
struct RulesPage {
    frame: Frame,
    view: LinkView,
    form: FormState,
    /// The button of `form`, if that was sent and refused.
    refused: Option<Action>,
    rules: Vec<RuleView>,
    /// The place of the rule whose form is open.
    edited: Option<usize>,
    /// The values of that form, or of the one for a new rule.
    rule_values: FormState,
    split_rows: Vec<split_form::Row>,
    test: TestQuery,
    outcome: Option<Outcome>,
    knows_countries: bool,
}

struct RuleView {
    id: String,
    clauses: Vec<Clause>,
    url: String,
    warning: Option<String>,
}

impl RulesPage {
    fn may_edit(&self) -> bool {
        self.view.is_editable && self.view.link.deleted_at.is_none()
    }

    fn has_room(&self) -> bool {
        self.rules.len() < MAX_RULES
    }

    fn was_sent(&self, action: Action) -> bool {
        self.refused == Some(action)
    }

    fn asks_about(&self, attribute: Attribute) -> bool {
        self.view.link.options.rules.iter().any(|rule| rule.when.asks_about(attribute))
    }

    fn asks_about_query(&self) -> bool {
        self.view.link.options.rules.iter().any(|rule| !rule.when.query.is_empty())
    }

    fn offers_stores(&self) -> bool {
        self.was_sent(Action::AppStores) || (self.has_room() && !self.asks_about(Attribute::System))
    }

    fn is_ticked(&self, device: &str) -> bool {
        let mut ticked = rule_form::values(&self.rule_values, Attribute::Device);
        ticked.any(|value| value.eq_ignore_ascii_case(device))
    }

    fn takes_test(&self, place: usize) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.rule == Some(place))
    }

    /// Each target of the split with its percentage, the link's own first.
    fn shares(&self) -> Vec<(Cow<'_, str>, i64)> {
        let options = &self.view.link.options;
        let mut shares = vec![(self.view.link.typed_url(), choice::remainder(&options.split))];
        let variants = options.split.iter();
        shares.extend(
            variants.map(|variant| (options.as_typed(variant.url.as_str()), variant.percent)),
        );
        shares
    }
}

/// Unless it was `refused`, `form` only names the rule to edit.
pub async fn render(
    app: &App,
    user: &PageUser,
    link: &ReadableLink,
    mut form: FormState,
    refused: Option<Action>,
    test: TestQuery,
) -> Result<HttpResponse> {
    let user = &user.for_link(link);
    let frame = Frame::new(user, "links");
    let named = rule_form::find(link, form.get("rule"));
    let (edited, rule_values) = match (refused, named) {
        (Some(Action::SaveRule), _) => (named, form.clone()),
        (None, Some(place)) => (named, rule_form::of_rule(link, place, &frame.zone)),
        _ => (None, FormState::default()),
    };
    let mut outcome = None;
    if !test.test_device.is_empty() {
        match test.run(link, &user.site) {
            Ok(found) => outcome = Some(found),
            Err(error) => form = form.failed(error),
        }
    }
    let rule_view = |(place, rule): (usize, &Rule)| RuleView {
        id: rule_form::id(place, rule),
        clauses: rule.when.clauses(|time| frame.time(time)),
        url: link.options.as_typed(rule.url.as_str()).into(),
        warning: warning(app, link, place),
    };
    let typed_split = (refused == Some(Action::SaveSplit)).then_some(&form);
    let page = RulesPage {
        rules: link.options.rules.iter().enumerate().map(rule_view).collect(),
        view: LinkView::for_heading(app, link, &user.caller).await?,
        split_rows: split_form::rows(link, typed_split),
        frame,
        form,
        refused,
        edited,
        rule_values,
        test,
        outcome,
        knows_countries: app.settings.knows_countries(),
    };
    reply::form_page(&page, page.form.error.as_ref())
}

fn warning(app: &App, link: &ReadableLink, place: usize) -> Option<String> {
    if let Some(why) = why_dead(&link.options, place, Timestamp::now()) {
        return Some(format!("This rule can never match, because {why}."));
    }
    let needs_country = link.options.rules[place].when.asks_about(Attribute::Country);
    (needs_country && !app.settings.knows_countries()).then(|| {
        "This rule matches nobody, because this server knows no countries. Its operator can give \
         it a GeoIP file, or a proxy's country header."
            .into()
    })
}
