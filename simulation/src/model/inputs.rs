//! What clients ask for. There is little to choose from, so that they keep getting in each other's way.

use serde_json::{Value, json};

const CAMPAIGNS: [&str; 3] = ["spring", "summer", "autumn"];
/// The links of each row of a job with a template. They lead to the same page, so only this tells them apart.
pub const LABELS: [&str; 2] = ["hero", "stop"];
/// Imported click totals are multiples of this, so that they can be told from visits in any sum.
pub const IMPORTED_CLICKS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Team {
    Default,
    Sales,
}

/// A link that is asked for. Everything about it follows from its number and its label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    pub team: Team,
    number: usize,
    label: Option<&'static str>,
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
    const FIRST_LABELLED: usize = 150;

    pub fn random(team: Team) -> Self {
        Self { team, number: fastrand::usize(..Self::FIRST_IMPORTED), label: None }
    }

    pub fn random_import(team: Team) -> Self {
        Self { team, number: fastrand::usize(Self::FIRST_IMPORTED..Self::FIRST_LABELLED), label: None }
    }

    pub fn random_row_of_links(team: Team) -> [Self; LABELS.len()] {
        let number = Self::FIRST_LABELLED + fastrand::usize(..12);
        LABELS.map(|label| Self { team, number, label: Some(label) })
    }

    pub fn is_in_a_row_with(self, other: Self) -> bool {
        (self.team, self.number) == (other.team, other.number)
    }

    pub fn is_imported(self) -> bool {
        (Self::FIRST_IMPORTED..Self::FIRST_LABELLED).contains(&self.number)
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
        (self.number % 11 == 3 && self.number < Self::FIRST_IMPORTED).then_some(2)
    }

    /// A customer's row, for the template `https://shop.example/{page}`.
    pub fn cells(self) -> Value {
        let domain = self.is_on_own_domain().then(|| self.team.domain());
        json!({"page": self.number, "campaign": self.campaign(), "short_domain": domain})
    }

    /// Its row in another shortener's export.
    pub fn exported(self, clicks: u64) -> Value {
        let mut link = self.json();
        link["clicks"] = clicks.into();
        // Only this team's imports never move to the default domain, which could part a link from its alias.
        if self.team == Team::Sales {
            link["aliases"] = json!([format!("https://{}/alias-{}", self.team.domain(), self.number)]);
        }
        link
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
