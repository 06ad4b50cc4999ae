//! The name, logo, colour and contact address that the site's pages carry.

use actix_web::web::{Data, Payload};
use actix_web::{HttpResponse, get, post};
use askama::Template;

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

/// For the other fields of the form.
const ROOM_BESIDE_LOGO: usize = 4096;

#[derive(Template)]
#[template(path = "admin/site.html")]
struct SitePage {
    frame: Frame,
    form: FormState,
}

/// The name and text of each text field.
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
        Ok(()) => {
            user.go_with("/-/site", &Notice::done("Saved. Visitors see the site like this now."))
        }
        Err(error) => render(&user, form.retry(error)?),
    }
}

fn too_large() -> Error {
    Error::new(Code::TooLarge, format!("A logo has {MAX_LOGO_MIB} MiB at most.")).at("logo")
}

async fn apply(app: &App, user: &PageUser, form: &FormState, upload: Option<Upload>) -> Result<()> {
    let current = app.site.latest().await?.brand;
    // What the user has not touched keeps any change that was made meanwhile.
    let [name, color, contact] = values(&current).map(|(name, current)| {
        let is_touched = form.get(name) != form.get(&format!("shown_{name}"));
        if is_touched { form.get(name).into() } else { current }
    });
    let brand = Brand::parse(&name, &color, &contact)?;
    let logo = match upload {
        _ if form.has("no_logo") => None,
        Some(file) if file.bytes.len() > MAX_LOGO_MIB << 20 => return Err(too_large()),
        Some(file) => Some(heavy::run(move || parse_logo(&file.bytes)).await?),
        // Save sends only a file's name, so that the form can be held if its login has ended.
        None if form.has("logo") => {
            let detail = "Nothing is saved yet. Choose the file again, and press Upload and save.";
            return Err(Error::invalid("logo", detail));
        }
        None => current.logo,
    };
    app.site.set_brand(user.actor(), Brand { logo, ..brand }).await
}

fn render(user: &PageUser, mut form: FormState) -> Result<HttpResponse> {
    let was_typed = form.pairs().any(|(name, _)| ["name", "color", "contact"].contains(&name));
    if !was_typed {
        for (name, value) in values(&user.site.brand) {
            form = form.with(name, &value).with(&format!("shown_{name}"), value);
        }
    }
    let page = SitePage { frame: Frame::new(user, "site"), form };
    reply::form_page(&page, page.form.error.as_ref())
}
