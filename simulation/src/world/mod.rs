//! Everything that linkmill runs on, and all that can go wrong with it.

mod cache;
mod faults;
mod limited_store;
mod network;
mod process;
mod queue;
mod receiver;
mod store;
mod table;
mod threads;

use std::sync::Arc;

use linkmill_backend::Store;
use parking_lot::Mutex;

pub use self::faults::Faults;
use self::network::Network;
pub use self::process::{ADMIN_KEY, HOST, Process, Role};
use crate::history::{History, Millis, chance, pause, pause_up_to};

const HOUR: i64 = 3_600_000;

pub struct World {
    pub history: History,
    pub broker: Arc<queue::Broker>,
    pub receiver: Arc<receiver::Receiver>,
    faults: Arc<Mutex<Faults>>,
    table: Arc<table::Table>,
    /// Set in a world that is for measuring rates.
    partitions: Option<Arc<limited_store::Partitions>>,
    cache: Arc<cache::Cache>,
    /// Dead ones too.
    processes: Mutex<Vec<Arc<Process>>>,
}

impl World {
    /// Nothing goes wrong in it until a storm.
    pub fn new(history: &History) -> Arc<Self> {
        Arc::new(Self {
            history: history.clone(),
            broker: Arc::default(),
            receiver: Arc::default(),
            faults: Arc::default(),
            table: Arc::default(),
            partitions: None,
            cache: Arc::default(),
            processes: Mutex::default(),
        })
    }

    /// A new table and broker beside the same shared cache, as after a restore.
    pub fn with_empty_store(&self) -> Arc<Self> {
        let mut world = Self::new(&self.history);
        Arc::get_mut(&mut world).unwrap().cache = Arc::clone(&self.cache);
        world
    }

    /// Nothing goes wrong, every call takes this long, partitions have their limits, and chunks their real size.
    pub fn for_rates(history: &History, call: Millis) -> Arc<Self> {
        let mut world = Self::new(history);
        world.faults.lock().steady_call = Some(call);
        Arc::get_mut(&mut world).unwrap().partitions = Some(Arc::default());
        world
    }

    /// Write units and read units so far, in a world that is for measuring rates.
    pub fn billed(&self) -> [usize; 2] {
        self.partitions.as_ref().unwrap().billed()
    }

    fn store_through(&self, network: &Arc<Network>) -> Arc<dyn Store> {
        let store = store::SimulatedStore::new(&self.table, network);
        match &self.partitions {
            Some(partitions) => Arc::new(limited_store::LimitedStore::new(store, partitions)),
            None => Arc::new(store),
        }
    }

    fn new_network(&self) -> Arc<Network> {
        Arc::new(Network::new(&self.history, &self.faults))
    }

    pub fn store_for_a_command(&self) -> Arc<dyn Store> {
        self.store_through(&self.new_network())
    }

    /// As a supervisor does, it tries again until the process is up.
    pub async fn start(self: &Arc<Self>, role: Role) {
        loop {
            if let Some(process) = Process::start(self, role).await {
                self.history.note(format!("{process} has started"));
                return self.processes.lock().push(process);
            }
            pause(500).await;
        }
    }

    pub fn running(&self, is_wanted: impl Fn(Role) -> bool) -> Vec<Arc<Process>> {
        let all = self.processes.lock();
        all.iter().filter(|process| process.is_running() && is_wanted(process.role)).cloned().collect()
    }

    pub fn kill_all(&self) {
        self.running(|_| true).iter().for_each(|process| process.kill());
    }

    /// Brings every retry due, whichever clock it was scheduled by.
    pub fn skip_to_tomorrow(&self) {
        self.running(|_| true).iter().for_each(|process| process.set_clock(24 * HOUR));
    }

    pub fn set_faults(&self, faults: Faults) {
        *self.faults.lock() = faults;
    }

    /// Afterwards every process runs, and every clock is right.
    pub async fn storm_until(self: &Arc<Self>, end: Millis) {
        let faults = Faults::random();
        self.history.note(format!("the storm begins: {faults:?}"));
        self.set_faults(faults);
        let mut accidents = tokio::task::JoinSet::new();
        while self.history.now() < end {
            pause_up_to(1000).await;
            if chance(faults.accidents) {
                accidents.spawn(Arc::clone(self).accident());
            }
        }
        self.set_faults(Faults::default());
        accidents.join_all().await;
        self.running(|_| true).iter().for_each(|process| process.set_clock(0));
        self.history.note("the storm is over");
    }

    async fn accident(self: Arc<Self>) {
        let Some(process) = fastrand::choice(self.running(|_| true)) else { return };
        let note = |what: &str| self.history.note(format!("{process} {what}"));
        match fastrand::u8(..10) {
            0..3 => {
                note("is killed");
                process.kill();
                pause_up_to(3000).await;
                self.start(process.role).await;
            }
            3 => {
                note("is told to stop");
                process.stop().await;
                self.start(process.role).await;
            }
            4 | 5 => {
                let offset = fastrand::i64(-2 * HOUR..=2 * HOUR);
                note(&format!("has its clock set {} s ahead", offset / 1000));
                process.set_clock(offset);
            }
            6 => {
                note("is cut off");
                process.network.cut_off_for(fastrand::u64(..5000));
            }
            7 | 8 => {
                note("loses its messages to other workers, and does not notice");
                self.broker.take_back_from(&process.network);
            }
            _ => {
                self.history.note("the cache goes back to its last snapshot");
                self.cache.swap_with_snapshot();
            }
        }
    }
}
