//! Lets concurrent callers share one trip to the database.
//!
//! An item is always served by a batch that began after it was submitted. A batch runs in a task
//! of its own, so a caller that goes away harms nobody else.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::deadline::in_time;
use super::fair_queue::FairQueue;
use super::party::Party;
use crate::error::{Error, Result};

/// Waiting items, past which the party with most is turned away.
const QUEUE: usize = 4096;

type Reply<Out> = oneshot::Sender<Result<Out>>;
type Queue<In, Out> = Mutex<FairQueue<(In, Reply<Out>)>>;

pub struct Batcher<In, Out> {
    queue: Arc<Queue<In, Out>>,
    /// Wakes the task, which ends when this is dropped.
    wake: mpsc::Sender<()>,
}

impl<In: Send + 'static, Out: Send + 'static> Batcher<In, Out> {
    /// `work` gets up to `most` items and answers each, in order.
    pub fn spawn<Work, Done>(most: usize, work: Work) -> Self
    where
        Work: Fn(Vec<In>) -> Done + Send + 'static,
        Done: Future<Output = Result<Vec<Out>>> + Send,
    {
        Self::spawn_weighed(most, |_| 1, work)
    }

    /// The same, but a batch ends once the `weight` of its items adds up to `most`.
    pub fn spawn_weighed<Work, Done>(most: usize, weight: fn(&In) -> usize, work: Work) -> Self
    where
        Work: Fn(Vec<In>) -> Done + Send + 'static,
        Done: Future<Output = Result<Vec<Out>>> + Send,
    {
        let (wake, mut woken) = mpsc::channel(1);
        let batcher = Self { queue: Arc::new(Mutex::new(FairQueue::new(QUEUE))), wake };
        let queue = Arc::clone(&batcher.queue);
        tokio::spawn(async move {
            while woken.recv().await.is_some() {
                while let Some((items, replies)) = next_batch(&queue, most, weight) {
                    answer(replies, work(items).await);
                }
            }
        });
        batcher
    }

    pub async fn submit(&self, item: In) -> Result<Out> {
        let (reply, answer) = oneshot::channel();
        self.queue.lock().push(Party::current(), (item, reply));
        // If the channel is full, the task is about to wake anyway.
        let _ = self.wake.try_send(());
        in_time(async { answer.await.map_err(|_| Error::overloaded())? }).await
    }
}

/// Leaves out the items whose caller has gone.
fn next_batch<In, Out>(
    queue: &Queue<In, Out>,
    most: usize,
    weight: fn(&In) -> usize,
) -> Option<(Vec<In>, Vec<Reply<Out>>)> {
    let mut queue = queue.lock();
    let mut items = Vec::new();
    let mut replies = Vec::new();
    let mut total = 0;
    while total < most
        && let Some((item, reply)) = queue.pop()
    {
        if !reply.is_closed() {
            total += weight(&item);
            items.push(item);
            replies.push(reply);
        }
    }
    (!items.is_empty()).then_some((items, replies))
}

fn answer<Out>(replies: Vec<Reply<Out>>, outcome: Result<Vec<Out>>) {
    match outcome {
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

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;
    use crate::error::Code;
    use crate::model::account::UserId;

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
    async fn heavy_items_make_small_batches() {
        let sizes = |items: Vec<usize>| async move { Ok(vec![items.len(); items.len()]) };
        let batcher = Batcher::spawn_weighed(10, |weight| *weight, sizes);
        let sizes = join_all([50, 6, 6, 1].map(|weight| batcher.submit(weight))).await;
        assert_eq!(sizes.into_iter().map(Result::unwrap).collect::<Vec<_>>(), [1, 2, 2, 1]);
    }

    #[tokio::test]
    async fn a_full_queue_refuses_its_crowd_at_once_and_serves_anyone_else() {
        let batcher = Batcher::<(), ()>::spawn(1, |items| async { Ok(items) });
        for _ in 0..QUEUE {
            batcher.queue.lock().push(Party::Node, ((), oneshot::channel().0));
        }
        assert_eq!(batcher.submit(()).await.unwrap_err().code, Code::Overloaded);
        Party::User(UserId(1)).scope(batcher.submit(())).await.unwrap();
    }
}
