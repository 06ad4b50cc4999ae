//! What is known of a form or a keyed call that may have arrived before.

/// What is known of a form that arrives.
#[derive(Debug, Clone)]
pub enum Receipt {
    New,
    InProgress,
    /// With its encrypted answer.
    Answered(Vec<u8>),
    /// Too long ago for its answer to be given again.
    Spent,
}

/// What is known of a call with an `Idempotency-Key` that arrives.
#[derive(Debug, Clone)]
pub enum CallReceipt {
    New,
    InProgress,
    /// It has had its time and left no answer, so its node may have died.
    Abandoned,
    /// With its encrypted answer.
    Answered(Vec<u8>),
    /// The key came with another request.
    KeyReused,
}
