//! Threads that take turns with the runtime, so that their timing plays no part in a run.
//!
//! Each thread has a task. Polling that task runs the thread until it has to wait, or ends.

use std::cell::OnceCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{Context, Poll, Waker};

use linkmill_engine::Threads;
use tokio::runtime::Handle;

pub struct TakingTurns;

struct Turns {
    waker: Waker,
    given: Receiver<()>,
    handed_back: Sender<()>,
}

thread_local! {
    static TURNS: OnceCell<Turns> = const { OnceCell::new() };
}

impl Threads for TakingTurns {
    fn cores(&self) -> usize {
        2
    }

    fn spawn(&self, work: Box<dyn FnOnce() + Send>) {
        tokio::spawn(async move {
            let ((give, given), (handed_back, is_handed_back)) = (channel(), channel());
            let waker = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
            let (runtime, seed) = (Handle::current(), fastrand::u64(..));
            let mut thread = Some(std::thread::spawn(move || {
                let _runtime = runtime.enter();
                fastrand::seed(seed);
                given.recv().unwrap();
                TURNS.with(|turns| drop(turns.set(Turns { waker, given, handed_back })));
                work();
            }));
            poll_fn(move |_| {
                give.send(()).unwrap();
                if is_handed_back.recv().is_ok() {
                    return Poll::Pending;
                }
                thread.take().unwrap().join().unwrap();
                Poll::Ready(())
            })
            .await;
        });
    }

    fn wait_for(&self, mut future: Pin<&mut dyn Future<Output = ()>>) {
        TURNS.with(|turns| {
            let turns = turns.get().unwrap();
            while future.as_mut().poll(&mut Context::from_waker(&turns.waker)).is_pending() {
                if turns.handed_back.send(()).is_err() || turns.given.recv().is_err() {
                    // The run is over. This ends the thread without the noise of a panic.
                    std::panic::resume_unwind(Box::new(()));
                }
            }
            // A nested wait may have used up a wake-up that was meant for the outer one.
            turns.waker.wake_by_ref();
        });
    }
}
