//! Lets concurrent callers share one trip to the database.
//!
//! An item is always served by a batch that began after it was submitted. A batch runs in a task
//! of its own, so a caller that goes away harms nobody else.

use tokio::sync::{mpsc, oneshot};

use super::deadline::in_time;
use crate::error::{Error, Result};

/// Waiting items past which callers are turned away rather than queued.
const QUEUE: usize = 4096;

pub struct Batcher<In, Out> {
    queue: mpsc::Sender<(In, oneshot::Sender<Result<Out>>)>,
}

impl<In: Send + 'static, Out: Send + 'static> Batcher<In, Out> {
    /// `work` gets up to `most` items and answers each, in order.
    pub fn spawn<Work, Done>(most: usize, work: Work) -> Self
    where
        Work: Fn(Vec<In>) -> Done + Send + 'static,
        Done: Future<Output = Result<Vec<Out>>> + Send,
    {
        let (queue, mut inbox) = mpsc::channel::<(In, oneshot::Sender<Result<Out>>)>(QUEUE);
        tokio::spawn(async move {
            let mut waiting = Vec::new();
            while inbox.recv_many(&mut waiting, most).await > 0 {
                let (items, replies): (Vec<_>, Vec<_>) =
                    waiting.drain(..).filter(|(_, reply)| !reply.is_closed()).unzip();
                if items.is_empty() {
                    continue;
                }
                match work(items).await {
                    Ok(answers) => {
                        for (reply, answer) in replies.into_iter().zip(answers) {
                            let _ = reply.send(Ok(answer));
                        }
                    }
                    Err(error) => {
                        for reply in replies {
                            let _ = reply.send(Err(error.clone()));
                        }
                    }
                }
            }
        });
        Self { queue }
    }

    pub async fn submit(&self, item: In) -> Result<Out> {
        let (reply, answer) = oneshot::channel();
        self.queue.try_send((item, reply)).map_err(|_| Error::overloaded())?;
        in_time(async { answer.await.map_err(|_| Error::database_down())? }).await
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;
    use crate::error::Code;

    #[tokio::test]
    async fn concurrent_items_share_a_batch_and_get_their_own_answers() {
        let batcher = Batcher::spawn(100, |items: Vec<usize>| async move {
            Ok(items.iter().map(|item| (item * 2, items.len())).collect())
        });
        let answers = join_all((0..10).map(|item| batcher.submit(item))).await;
        let answers: Vec<_> = answers.into_iter().map(Result::unwrap).collect();
        assert_eq!(answers, (0..10).map(|item| (item * 2, 10)).collect::<Vec<_>>());
    }

    #[tokio::test]
    async fn a_full_queue_refuses_at_once() {
        let batcher = Batcher::<(), ()>::spawn(1, |_| std::future::pending());
        for _ in 0..QUEUE {
            batcher.queue.try_send(((), oneshot::channel().0)).unwrap();
        }
        assert_eq!(batcher.submit(()).await.unwrap_err().code, Code::Overloaded);
    }
}
