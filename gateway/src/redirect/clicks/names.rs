//! Naming a person's device, browser and system by marks in their user agent.
//!
//! The first rule with a mark that the agent holds gives the name. Apps and rarer browsers come first, since
//! nearly all of them also say "Chrome" and "Safari". Reports add up clicks by these names, so keep their spelling.

use linkmill_model::clicks::{Agent, Device};

type Rules<T> = &'static [(T, &'static [&'static str])];

const DEVICES: Rules<Device> = &[
    (Device::Tablet, &["iPad", "Tablet"]),
    (Device::Mobile, &["Mobi", "iPhone", "Opera Mini", "MIDP-"]),
    (Device::Tablet, &["Android"]),
    (Device::Desktop, &["Windows", "Macintosh", "X11"]),
];

const BROWSERS: Rules<&str> = &[
    ("Instagram", &["Instagram"]),
    ("Facebook Messenger", &["FBAN/Messenger", "FB_IAB/MESSENGER", "FB_IAB/Orca"]),
    ("Facebook", &["FBAN/", "FB_IAB/", "FBAV/", "MetaIAB"]),
    ("TikTok", &["musical_ly", "BytedanceWebview", "trill_"]),
    ("Snapchat", &["Snapchat"]),
    ("Pinterest", &["[Pinterest/"]),
    ("LinkedIn", &["[LinkedInApp]"]),
    ("Twitter", &["Twitter for", "TwitterAndroid"]),
    ("WeChat Browser", &["MicroMessenger/"]),
    ("LINE", &[" Line/"]),
    ("Google", &["GSA/"]),
    ("Electron", &["Electron/"]),
    ("DuckDuckGo", &["DuckDuckGo/", "Ddg/"]),
    ("Samsung Internet", &["SamsungBrowser/"]),
    ("MiuiBrowser", &["MiuiBrowser/"]),
    ("Huawei Browser", &["HuaweiBrowser/"]),
    ("VivoBrowser", &["VivoBrowser/"]),
    ("HeyTap Browser", &["HeyTapBrowser/"]),
    ("Amazon Silk", &["Silk/"]),
    ("Yandex Browser", &["YaBrowser/", "YaSearchBrowser/"]),
    ("UC Browser", &["UCBrowser", "UC Browser", "UCWEB"]),
    ("QQ Browser", &["QQBrowser/"]),
    ("Whale", &["Whale/"]),
    ("Vivaldi", &["Vivaldi/"]),
    ("Brave", &["Brave"]),
    ("Opera Mini", &["Opera Mini"]),
    ("Opera", &["OPR/", "OPT/", "OPX/", "OPiOS/", "Opera"]),
    ("Edge", &["Edg/", "Edge/", "EdgA/", "EdgiOS/"]),
    ("Firefox", &["Firefox/", "FxiOS/"]),
    ("IE", &["MSIE ", "Trident/"]),
    ("Chrome WebView", &["; wv)", "Version/4.0 Chrome/"]),
    ("Chrome", &["Chrome/", "CriOS/"]),
    ("Android", &["Android"]),
    ("Safari", &["Safari/"]),
    ("Safari UI/WKWebView", &["iPhone", "iPad", "iPod"]),
];

const SYSTEMS: Rules<&str> = &[
    ("Windows Phone", &["Windows Phone"]),
    ("HarmonyOS", &["OpenHarmony"]),
    ("KaiOS", &["KAIOS"]),
    ("Tizen", &["Tizen"]),
    ("Android", &["Android", "; Adr "]),
    ("iOS", &["iPhone", "iPad", "iPod", "CriOS/"]),
    ("Windows", &["Windows"]),
    ("macOS", &["Macintosh", "Mac OS X"]),
    ("Chrome OS", &["CrOS"]),
    ("Ubuntu", &["Ubuntu"]),
    ("Linux", &["Linux"]),
];

pub fn describe(agent: &str) -> Agent {
    fn first_match<T: Copy + Default>(rules: Rules<T>, agent: &str) -> T {
        let rule = rules.iter().find(|(_, marks)| marks.iter().any(|mark| agent.contains(mark)));
        rule.map(|(name, _)| *name).unwrap_or_default()
    }
    Agent {
        device: first_match(DEVICES, agent),
        browser: first_match(BROWSERS, agent).into(),
        os: first_match(SYSTEMS, agent).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IPHONE: &str = "(iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15";
    const CHROME: &str = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0";

    #[test]
    fn a_person_has_a_device_a_browser_and_a_system() {
        for (agent, expected) in [
            (format!("{IPHONE} Version/17.5 Mobile/15E148 Safari/604.1"), "mobile, Safari, iOS"),
            (format!("{IPHONE} CriOS/126.0 Mobile/15E148 Safari/604.1"), "mobile, Chrome, iOS"),
            (format!("{IPHONE} Mobile/15E148"), "mobile, Safari UI/WKWebView, iOS"),
            (format!("{IPHONE} Mobile/15E148 Instagram 339.0 [FBAN/FBIOS]"), "mobile, Instagram, iOS"),
            (format!("(Linux; Android 13; K) {CHROME} Mobile Safari/537.36"), "mobile, Chrome, Android"),
            (
                format!("(Linux; Android 13; X700; wv) {CHROME} Safari/537.36"),
                "tablet, Chrome WebView, Android",
            ),
            (
                format!("(Windows NT 10.0; Win64; x64) {CHROME} Safari/537.36 Edg/126.0"),
                "desktop, Edge, Windows",
            ),
            (
                "(Macintosh; Intel Mac OS X 10.15) Gecko/20100101 Firefox/128.0".into(),
                "desktop, Firefox, macOS",
            ),
            ("(a toaster) <b>Toast/1.0".into(), ", , "),
        ] {
            let Agent { device, browser, os } = describe(&format!("Mozilla/5.0 {agent}"));
            assert_eq!(format!("{}, {browser}, {os}", device.name()), expected);
        }
    }
}
