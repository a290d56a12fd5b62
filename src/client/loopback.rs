//! URLs that work only on this machine.

use reqwest::Url;

pub fn is_loopback(url: &str) -> bool {
    let host = linkmill_model::host_of(url).0;
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
}

/// `localhost` is another name for 127.0.0.1. Another port is another server, even on this machine.
pub fn is_same_server(one: &str, other: &str) -> bool {
    let origin =
        |url: &str| Some(Url::parse(&url.replacen("//localhost:", "//127.0.0.1:", 1)).ok()?.origin());
    origin(one).is_some_and(|one| Some(one) == origin(other))
}

pub fn note_if_loopback(short_url: &str) {
    if is_loopback(short_url) {
        eprintln!(
            "Note: these short URLs work only on this machine. Before you send any, set the server's LINKMILL_BASE_URL."
        );
    }
}
