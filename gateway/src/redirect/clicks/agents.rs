//! Telling people from bots, with Crawlerdex's patterns (in `iscrawl`).

use std::sync::Arc;

use http::header::USER_AGENT;
use http::{HeaderMap, HeaderName};
use linkmill_model::clicks::Agent;
use linkmill_store::compute_long;
use quick_cache::sync::Cache;

use super::names::describe;

const AGENT_BYTES: usize = 512;
const AGENTS_KEPT: usize = 20_000;

/// Mail scanners that the pattern set lacks, and the address that crawlers give for complaints.
const BOT_MARKS: [&str; 7] =
    ["proofpoint", "mimecast", "safelinks", "ironport", "forcepoint", "+http", "bot/"];
/// Patterns for an app's previews that its own browser matches too.
const APPS_WITH_BROWSERS: [&str; 4] = ["Viber", "WhatsApp", "Outlook-iOS", "MetaIAB Facebook"];
const PURPOSE_HEADERS: [HeaderName; 4] = [
    HeaderName::from_static("sec-purpose"),
    HeaderName::from_static("purpose"),
    HeaderName::from_static("x-purpose"),
    HeaderName::from_static("x-moz"),
];

pub fn user_agent(headers: &HeaderMap) -> &[u8] {
    let agent = headers.get(USER_AGENT).map_or(&[][..], |value| value.as_bytes());
    &agent[..agent.len().min(AGENT_BYTES)]
}

/// Whether the browser says that nobody has asked for the page yet.
pub fn is_prefetch(headers: &HeaderMap) -> bool {
    // The values are "prefetch", "prerender" and "preview". Testing every header's value for that start
    // costs less than looking up four names.
    headers.iter().any(|(name, value)| value.as_bytes().starts_with(b"pre") && PURPOSE_HEADERS.contains(name))
}

pub struct AgentCache(Cache<Vec<u8>, Option<Arc<Agent>>>);

impl Default for AgentCache {
    fn default() -> Self {
        Self(Cache::new(AGENTS_KEPT))
    }
}

impl AgentCache {
    pub fn has(&self, user_agent: &[u8]) -> bool {
        self.0.contains_key(user_agent)
    }

    /// `None` for a bot.
    pub fn person(&self, user_agent: &[u8]) -> Option<Arc<Agent>> {
        self.0.get(user_agent).unwrap_or_else(|| {
            let text = String::from_utf8_lossy(user_agent);
            // The first call compiles the patterns.
            let person = compute_long(|| (!is_bot(&text)).then(|| Arc::new(describe(&text))));
            self.0.insert(user_agent.to_vec(), person.clone());
            person
        })
    }
}

/// A user agent that stands for all people, or all bots, when there is no time for the patterns.
pub fn stand_in_for(agent: &[u8]) -> &'static [u8] {
    if is_plainly_a_bot(&String::from_utf8_lossy(agent)) { b"" } else { b"Mozilla/5.0 (unknown)" }
}

fn is_plainly_a_bot(agent: &str) -> bool {
    let lower = agent.to_ascii_lowercase().replace("cubot", "");
    // Every browser begins like this, feature phones aside; HTTP libraries do not.
    let is_browser = ["mozilla/", "opera/", "ucweb/"].iter().any(|start| lower.starts_with(start))
        || lower.contains("midp-");
    !is_browser || BOT_MARKS.iter().any(|mark| lower.contains(mark))
}

fn is_bot(agent: &str) -> bool {
    if is_plainly_a_bot(agent) {
        return true;
    }
    let is_web_view = agent.contains("AppleWebKit") && agent.contains("Mobile");
    iscrawl::crawler_info(agent)
        .is_some_and(|crawler| !(is_web_view && APPS_WITH_BROWSERS.contains(&crawler.pattern.as_str())))
}

#[cfg(test)]
mod tests {
    use super::*;

    const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148";

    fn android(model: &str, rest: &str) -> String {
        format!(
            "Mozilla/5.0 (Linux; Android 13; {model}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 {rest}"
        )
    }

    #[test]
    fn a_stand_in_is_a_person_or_a_bot_as_its_agent_plainly_is() {
        let is_person = |agent: &str| AgentCache::default().person(stand_in_for(agent.as_bytes())).is_some();
        assert_eq!(
            [IPHONE, "curl/8.0", "Mozilla/5.0 (compatible; Googlebot/2.1)"].map(is_person),
            [true, false, false]
        );
    }

    #[test]
    fn phones_and_in_app_browsers_are_people() {
        let apps = [
            "Safari/604.1",
            "Instagram 339.0.3.12.91 (iPhone15,2; iOS 17_5; en_US)",
            "[FBAN/FBIOS;FBAV/470.0]",
            "Snapchat/13.0 (like Safari/8618.2.12, panda)",
            "[Pinterest/iOS]",
            "[LinkedInApp]/9.29",
            "Twitter for iPhone/10.47",
            "musical_ly_35.1.0 JsSdk/2.0 BytedanceWebview/d8a21c6",
            "MicroMessenger/8.0.49",
            "GSA/323.0 Safari/604.1",
            "DuckDuckGo/7 Safari/605.1.15",
            "Viber/22.0",
            "WhatsApp/2.24",
            "MetaIAB Facebook",
        ];
        let others = [
            android("CUBOT KingKong 9", "Mobile Safari/537.36"),
            android("K", "Mobile Safari/537.36 Telegram-Android/11.0"),
            "Opera/9.80 (Android; Opera Mini/36.2.2254/119.132; U; id) Presto/2.12.423 Version/12.16".into(),
        ];
        for agent in apps.map(|app| format!("{IPHONE} {app}")).into_iter().chain(others) {
            assert!(!is_bot(&agent), "{agent}");
        }
    }

    #[test]
    fn crawlers_previews_scanners_and_libraries_are_bots() {
        for agent in [
            "",
            "curl/8.5.0",
            "python-requests/2.32",
            "node",
            "Dalvik/2.1.0 (Linux; U; Android 13)",
            "WhatsApp/2.23.20.0 A",
            "TelegramBot (like TwitterBot)",
            "Slackbot-LinkExpanding 1.0",
            "Mozilla/5.0 (compatible; Discordbot/2.0)",
            "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
            "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
            "Mozilla/5.0 (compatible; Proofpoint URL Defense)",
            "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) HeadlessChrome/120.0 Safari/537.36",
            &android("Nexus 5X", "Mobile Safari/537.36 (compatible; Googlebot/2.1)"),
        ] {
            assert!(is_bot(agent), "{agent}");
        }
    }
}
