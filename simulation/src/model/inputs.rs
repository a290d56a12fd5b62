//! What clients ask for. There is little to choose from, so that they keep getting in each other's way.

use serde_json::{Value, json};

const CAMPAIGNS: [&str; 3] = ["spring", "summer", "autumn"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Team {
    Default,
    Sales,
}

/// A link that is asked for. Everything about it follows from its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    pub team: Team,
    number: usize,
}

impl Team {
    pub const ALL: [Self; 2] = [Self::Default, Self::Sales];

    pub fn workspace(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Sales => "sales",
        }
    }

    pub fn domain(self) -> String {
        format!("{}.example", self.workspace())
    }
}

pub fn random_campaign() -> &'static str {
    CAMPAIGNS[fastrand::usize(..CAMPAIGNS.len())]
}

impl Input {
    const FIRST_IMPORTED: usize = 120;

    pub fn random(team: Team) -> Self {
        Self { team, number: fastrand::usize(..Self::FIRST_IMPORTED) }
    }

    pub fn random_import(team: Team) -> Self {
        Self { team, number: Self::FIRST_IMPORTED + fastrand::usize(..30) }
    }

    pub fn is_imported(self) -> bool {
        self.number >= Self::FIRST_IMPORTED
    }

    pub fn destination(self) -> String {
        format!("https://shop.example/{}", self.number)
    }

    pub fn campaign(self) -> Option<&'static str> {
        CAMPAIGNS.get(self.number % (CAMPAIGNS.len() + 1)).copied()
    }

    /// Two inputs want each custom key.
    pub fn key(self) -> Option<String> {
        match self.number {
            _ if self.is_imported() => Some(format!("old-{}", self.number)),
            ..20 => Some(format!("sale-{}", self.number / 2)),
            _ => None,
        }
    }

    pub fn is_on_own_domain(self) -> bool {
        self.key().is_some() || self.number.is_multiple_of(7)
    }

    pub fn max_clicks(self) -> Option<usize> {
        (self.number % 11 == 3 && !self.is_imported()).then_some(2)
    }

    pub fn json(self) -> Value {
        let mut link = json!({
            "longUrl": self.destination(),
            "campaign": self.campaign(),
            "key": self.key(),
            "domain": self.is_on_own_domain().then(|| self.team.domain()),
            "maxClicks": self.max_clicks(),
            // Without a ref, a link with a limit is never shared.
            "ref": self.max_clicks().map(|_| "ann"),
        });
        link.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        link
    }
}
