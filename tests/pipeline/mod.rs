//! From a URL or a file to working short links.

mod single_links;
