//! Threads for work that blocks, such as reading or writing a file format.

use std::pin::{Pin, pin};
use std::sync::LazyLock;

use tokio::runtime::Handle;
use tokio::sync::oneshot;

/// It is passed in like the clock, so that a simulation can decide when each thread runs.
pub trait Threads: Send + Sync {
    /// How many cores this process may use.
    fn cores(&self) -> usize;

    /// Starts the work, which goes on whatever becomes of its caller.
    fn spawn(&self, work: Box<dyn FnOnce() + Send>);

    /// Blocks one of these threads until the future is ready. Calls can be nested.
    fn wait_for(&self, future: Pin<&mut dyn Future<Output = ()>>);
}

impl dyn Threads {
    /// Starts the work at once. The answer is `None` if it panicked.
    pub fn run<T, F>(&self, work: F) -> impl Future<Output = Option<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce() -> T + Send + 'static,
    {
        let (done, answer) = oneshot::channel();
        let span = tracing::Span::current();
        self.spawn(Box::new(move || drop(done.send(span.in_scope(work)))));
        async { answer.await.ok() }
    }

    /// How many of them one upload or download keeps busy. With more, the one that feeds them cannot keep up.
    pub(crate) fn useful_for_a_transfer(&self) -> usize {
        (self.cores() + 1).min(8)
    }

    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let mut output = None;
        self.wait_for(pin!(async { output = Some(future.await) }));
        output.expect("the future has run to its end")
    }
}

/// tokio's own threads for blocking work.
pub struct BlockingPool;

impl Threads for BlockingPool {
    fn cores(&self) -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        *CORES
    }

    fn spawn(&self, work: Box<dyn FnOnce() + Send>) {
        tokio::task::spawn_blocking(work);
    }

    fn wait_for(&self, future: Pin<&mut dyn Future<Output = ()>>) {
        tokio::task::block_in_place(|| Handle::current().block_on(future));
    }
}
