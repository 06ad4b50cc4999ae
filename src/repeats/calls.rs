//! Calls to the API that come with an `Idempotency-Key`.
//!
//! Unlike a form, such a call can be run again without harm, since each of its links has a receipt.
//! So a repeat waits only a moment for the first arrival, and then takes its place.

use tokio::time::{Instant, sleep};

use super::encryption::{open, seal};
use super::{FIRST_PAUSE, LONGEST_PAUSE, PATIENCE, Repeats};
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::limits::party::Party;
use crate::model::repeat::{CallIds, Fingerprint, ReceiptId};
use crate::store::records::CallReceipt;

/// A larger answer is not kept, and a repeat makes it anew from the call's links.
const MAX_STORED_BYTES: usize = 1 << 20;

pub struct KeyedCall {
    ids: CallIds,
    request: Fingerprint,
}

impl KeyedCall {
    /// For the link at `position` among those that it asks for.
    pub fn receipt_of_link(&self, position: usize) -> ReceiptId {
        self.request.clone().with(position.to_string()).receipt()
    }
}

impl Repeats {
    /// A user's tokens share one set of keys, but a token for a team has a set of its own.
    pub fn call(&self, caller: &Caller, key: &str, route: &str, body: &[u8]) -> KeyedCall {
        let actor = &caller.actor;
        let who = if actor.is_anonymous() {
            format!("address {}", caller.client)
        } else {
            format!("user {} for {}", actor.id().0, actor.owner().0)
        };
        let key = self.call_secret.clone().with(who).with(key);
        let request = key.clone().with(route).with(body);
        KeyedCall { ids: CallIds { key: key.receipt(), request: request.receipt() }, request }
    }

    /// The first answer to `call`. With `None` the call is to be run, and then given to
    /// `finish_call` or `forget_call`.
    pub async fn earlier_answer(
        &self,
        caller: &Caller,
        call: &KeyedCall,
    ) -> Result<Option<Vec<u8>>> {
        let give_up = Instant::now() + PATIENCE;
        let mut pause = FIRST_PAUSE;
        while Instant::now() < give_up {
            match self.store.find_call(call.ids.clone()).await? {
                CallReceipt::Answered(sealed) => return open(&call.request, sealed).map(Some),
                CallReceipt::KeyReused => return Err(reused()),
                CallReceipt::New | CallReceipt::Abandoned => {
                    if self.claim(caller, call).await? {
                        return Ok(None);
                    }
                }
                CallReceipt::InProgress => {}
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(2 * pause);
        }
        Err(Error::unavailable("A call with this Idempotency-Key is still running. Try again."))
    }

    async fn claim(&self, caller: &Caller, call: &KeyedCall) -> Result<bool> {
        let is_anonymous = caller.actor.is_anonymous();
        if is_anonymous {
            self.anonymous_keys.check(caller.client)?;
        }
        let is_claimed = self.store.claim_call(call.ids.clone()).await?;
        if is_anonymous && is_claimed {
            self.anonymous_keys.count(caller.client);
        }
        Ok(is_claimed)
    }

    /// Returns the answer to give, which is another arrival's if that finished first.
    pub async fn finish_call(&self, call: &KeyedCall, answer: Vec<u8>) -> Result<Vec<u8>> {
        if answer.len() > MAX_STORED_BYTES {
            return Ok(answer);
        }
        let sealed = seal(&call.request, answer.clone())?;
        match self.store.answer_call(call.ids.clone(), sealed).await {
            Ok(CallReceipt::Answered(first)) => open(&call.request, first),
            // The answer is true all the same, and a repeat finds the call's links.
            Ok(_) | Err(_) => Ok(answer),
        }
    }

    /// For a call that may go better next time. It is done off the request's path, since the
    /// database may be why the call has failed.
    pub fn forget_call(&self, call: &KeyedCall) {
        let store = self.store.clone();
        let ids = call.ids.clone();
        // If this fails, a repeat only has to wait for its turn.
        tokio::spawn(Party::current().scope(async move { store.drop_call(ids).await }));
    }
}

fn reused() -> Error {
    let detail = "This Idempotency-Key came with another request in the last 24 hours. Repeat that \
                  request byte for byte, or use a new key.";
    Error::new(Code::IdempotencyKeyReused, detail)
}
