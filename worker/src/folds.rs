//! Folding click logs. A fold can take seconds, and new clicks must not wait for it.

use std::collections::BTreeSet;

use linkmill_engine::Engine;
use linkmill_model::WorkspaceName;
use tokio::sync::watch;

#[derive(Default)]
pub struct Folds(watch::Sender<BTreeSet<WorkspaceName>>);

impl Folds {
    pub fn ask_for(&self, workspace: WorkspaceName) {
        self.0.send_if_modified(|asked| asked.insert(workspace));
    }

    /// It never returns.
    pub async fn run(&self, engine: &Engine) {
        let mut asked = self.0.subscribe();
        while asked.wait_for(|asked| !asked.is_empty()).await.is_ok() {
            for workspace in self.0.send_replace(BTreeSet::new()) {
                if let Err(error) = engine.clicks().fold_if_due(&workspace).await {
                    tracing::warn!(%error, "a click log could not be folded, and will be later");
                }
            }
        }
    }
}
