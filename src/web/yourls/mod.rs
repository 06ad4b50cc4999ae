//! The YOURLS API, so that its plugins and tools keep working with a Snowlink token.
//!
//! Every answer, an error too, has YOURLS's shape, and an HTTP status equal to the one in its
//! body. Who may do what is the same as in our own API.

mod actions;
mod answer;
mod params;

use actix_web::web::{Data, Payload};
use actix_web::{HttpRequest, HttpResponse, route};

use self::answer::{Answer, AnswerFormat};
use self::params::Params;
use super::client::{self, Client};
use super::extract::token;
use crate::access::Actor;
use crate::accounts::Guesser;
use crate::app::App;
use crate::error::{Code, Error, Result};

#[route("/yourls-api.php", method = "GET", method = "POST")]
pub async fn call(request: HttpRequest, app: Data<App>, payload: Payload) -> Result<HttpResponse> {
    let client = Client::new(&request, &app);
    let mut params = Params::default();
    // Even a request that cannot be read is answered in the format that its query asks for.
    let read = params.read(&request, payload.into_inner()).await;
    let format = AnswerFormat::parse(params.get("format"));
    let answer = async {
        read?;
        let caller = client.caller(authenticate(client, &params).await?);
        format.clone()?;
        let party = client::charge_to_user(&request, Some(caller.actor.id()));
        party.scope(actions::run(&app, &caller, &params)).await
    };
    answer.await.unwrap_or_else(Answer::from).render(format.unwrap_or_default())
}

async fn authenticate(client: Client<'_>, params: &Params) -> Result<Actor> {
    let forbidden = |detail| Err(Error::new(Code::Forbidden, detail));
    match (params.get("signature").trim(), params.get("username")) {
        ("", "") => match token::bearer(client.app, client.request).await {
            Ok(Some(actor)) => Ok(actor),
            Err(error) if error.is_outage() => Err(error),
            Ok(None) | Err(_) => forbidden("Send an API token as signature."),
        },
        ("", name) => {
            let password = params.get("password");
            let guesser = Guesser { address: client.network(), browser_proof: None };
            let user = client.app.accounts.check_password(name, password, guesser).await?;
            client.app.accounts.actor_of(user).await
        }
        _ if !params.get("timestamp").is_empty() => forbidden(
            "Timed signatures cannot be checked, since tokens are stored as hashes. Send the \
             token itself as signature, without timestamp.",
        ),
        (signature, _) => client.app.accounts.token_holder(signature).await,
    }
}
