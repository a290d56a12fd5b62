//! Reading the feed of clicks.

use serde_json::Value;

use super::http::text;
use super::{Clients, ask};
use crate::history::{Millis, pause_up_to};
use crate::model::Team;
use crate::world::World;

#[derive(Clone, Default)]
pub struct Followed {
    pub clicks: Vec<Value>,
    cursor: String,
}

impl Clients {
    pub(super) async fn follow_feed_until(&self, team: Team, end: Millis) {
        while self.history.now() < end {
            let followed = self.followed[team as usize].lock().clone();
            let followed = self.read_feed(&self.world, team, "", followed).await;
            *self.followed[team as usize].lock() = followed;
            pause_up_to(500).await;
        }
    }

    /// Goes on to the feed's present end.
    pub(super) async fn read_feed(
        &self,
        world: &World,
        team: Team,
        filter: &str,
        mut read: Followed,
    ) -> Followed {
        loop {
            let path = format!("GET /clicks?limit={}&cursor={}{filter}", fastrand::u8(20..), read.cursor);
            let answer = ask(world, &self.request(team, &path)).await;
            assert_eq!(answer.status, 200, "{path}");
            let page = answer.json();
            read.clicks.extend(page["items"].as_array().unwrap().iter().cloned());
            if std::mem::replace(&mut read.cursor, text(&page["nextCursor"])) == read.cursor {
                return read;
            }
        }
    }

    /// Once all is quiet: the follower has had every click once, and the webhook's receiver every person's.
    pub async fn check_followers(&self) {
        let ids = |clicks: &[Value]| Vec::from_iter(clicks.iter().map(|click| text(&click["id"])));
        let mut not_sent = Vec::new();
        for team in Team::ALL {
            let followed = self.followed[team as usize].lock().clone();
            let followed = ids(&self.read_feed(&self.world, team, "", followed).await.clicks);
            let mut all = self.read_feed(&self.world, team, "", Followed::default()).await.clicks;
            self.history.require(followed == ids(&all), || format!("a follower got {followed:?} of {all:?}"));
            all.retain(|click| click["outcome"] == "redirected");
            not_sent.extend(ids(&all));
        }
        // After several failures in a row, the next attempt is minutes away.
        for _ in 0..100 {
            let sent = self.world.receiver.click_ids();
            not_sent.retain(|id| !sent.contains(id));
            if not_sent.is_empty() {
                return;
            }
            pause_up_to(20_000).await;
        }
        self.history.violation(format!("no webhook had the clicks {not_sent:?}"));
    }
}
