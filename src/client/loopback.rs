//! URLs that work only on this machine.

pub fn is_loopback(url: &str) -> bool {
    let host = linkmill_model::host_of(url).0;
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
}

pub fn note_if_loopback(short_url: &str) {
    if is_loopback(short_url) {
        eprintln!(
            "Note: these short URLs work only on this machine. Before you send any, set the server's LINKMILL_BASE_URL."
        );
    }
}
