//! The activity trail of a link, a user, a team or the server.

use actix_web::web::Data;
use actix_web::{HttpResponse, get};
use askama::Template;
use serde::Deserialize;

use super::frame::Frame;
use super::link_view::LinkView;
use crate::activity::ActivityPage;
use crate::app::App;
use crate::error::Result;
use crate::links::read::LinkRef;
use crate::model::event::{EventId, KEPT_DAYS};
use crate::model::link::LinkId;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::reply;

const EVENTS_A_PAGE: u16 = 50;

#[derive(Template)]
#[template(path = "activity.html")]
struct ScopePage {
    frame: Frame,
    activity: ActivityPage,
}

#[derive(Template)]
#[template(path = "links/activity.html")]
struct LinkPage {
    frame: Frame,
    view: LinkView,
    activity: ActivityPage,
}

#[derive(Deserialize)]
struct ActivityQuery {
    link: Option<LinkId>,
    before: Option<EventId>,
}

#[get("/activity")]
pub async fn show_activity(
    user: PageUser,
    app: Data<App>,
    QueryString(query): QueryString<ActivityQuery>,
) -> Result<HttpResponse> {
    let Some(id) = query.link else {
        let activity = app.activity.in_scope(user.actor(), query.before, EVENTS_A_PAGE).await?;
        return reply::page(&ScopePage { frame: Frame::new(&user, "activity"), activity });
    };
    let link = app.links.get(&user.caller, LinkRef::Id(id)).await?;
    reply::page(&LinkPage {
        frame: Frame::new(&user.for_link(&link), "links"),
        view: LinkView::for_heading(&app, &link, &user.caller).await?,
        activity: app.activity.of_link(&link, query.before, EVENTS_A_PAGE).await?,
    })
}
