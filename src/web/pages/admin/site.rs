//! The name, logo, colour and contact address that the site's pages carry.

use actix_web::web::{Data, Payload};
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::access::Permission;
use crate::app::App;
use crate::error::{Code, Error, Result};
use crate::model::brand::Brand;
use crate::site::brand::{MAX_LOGO_MIB, MAX_LOGO_PIXELS, parse_logo};
use crate::web::extract::form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::multipart::Upload;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::{heavy, reply};

/// For the other fields of the logo's form.
const ROOM_BESIDE_LOGO: usize = 4096;

#[derive(Template)]
#[template(path = "admin/site.html")]
struct SitePage {
    frame: Frame,
    form: FormState,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum SiteAction {
    Save,
    SetLogo,
    RemoveLogo,
}

#[derive(Deserialize)]
struct SiteForm {
    action: SiteAction,
}

/// The name and text of each control of the first form.
fn values(brand: &Brand) -> [(&'static str, String); 3] {
    [
        ("name", brand.name.clone().unwrap_or_default()),
        ("color", brand.color.map(|color| color.to_string()).unwrap_or_default()),
        ("contact", brand.contact_text().into()),
    ]
}

#[get("/site")]
pub async fn show_site(user: PageUser) -> Result<HttpResponse> {
    user.actor().require(Permission::ManageSite)?;
    render(&user, FormState::default())
}

#[post("/site")]
pub async fn change_site(user: PageUser, app: Data<App>, payload: Payload) -> Result<HttpResponse> {
    user.actor().require(Permission::ManageSite)?;
    let limit = (MAX_LOGO_MIB << 20) + ROOM_BESIDE_LOGO;
    let (form, upload) =
        match form::read_with_upload(&user.request, payload.into_inner(), limit).await {
            Ok((form, _)) if form.error.is_some() => return render(&user, form),
            Ok(received) => received,
            Err(error) if error.code == Code::TooLarge => {
                return render(&user, FormState::default().failed(too_large()));
            }
            Err(error) => return Err(error),
        };
    match apply(&app, &user, &form, upload).await {
        Ok(text) => user.go_with("/-/site", &Notice::done(text)),
        Err(error) => render(&user, form.retry(error)?),
    }
}

fn too_large() -> Error {
    Error::new(Code::TooLarge, format!("A logo has {MAX_LOGO_MIB} MiB at most.")).at("logo")
}

async fn apply(
    app: &App,
    user: &PageUser,
    form: &FormState,
    upload: Option<Upload>,
) -> Result<&'static str> {
    let current = app.site.latest().await?.brand;
    let (brand, text) = match form.to_typed::<SiteForm>()?.action {
        SiteAction::Save => {
            // What the user has not touched keeps any change that was made meanwhile.
            let [name, color, contact] = values(&current).map(|(name, current)| {
                let is_touched = form.get(name) != form.get(&format!("shown_{name}"));
                if is_touched { form.get(name).into() } else { current }
            });
            let brand = Brand { logo: current.logo, ..Brand::parse(&name, &color, &contact)? };
            (brand, "The site's name, colour and contact address are saved.")
        }
        SiteAction::SetLogo => {
            let file = upload.ok_or(Error::invalid("logo", "Choose a PNG file."))?.bytes;
            if file.len() > MAX_LOGO_MIB << 20 {
                return Err(too_large());
            }
            let logo = heavy::run(move || parse_logo(&file)).await?;
            (Brand { logo: Some(logo), ..current }, "The logo is saved.")
        }
        SiteAction::RemoveLogo => (Brand { logo: None, ..current }, "The logo is removed."),
    };
    app.site.set_brand(user.actor(), brand).await?;
    Ok(text)
}

fn render(user: &PageUser, mut form: FormState) -> Result<HttpResponse> {
    if form.get("action") != "save" {
        for (name, value) in values(&user.site.brand) {
            form = form.with(name, &value).with(&format!("shown_{name}"), value);
        }
    }
    let page = SitePage { frame: Frame::new(user, "site"), form };
    reply::form_page(&page, page.form.error.as_ref())
}
