//! Invented input, the same on every run.

use std::fmt::Write;

use bytes::Bytes;

/// 100 bytes, with a token that does not compress. `set` gives other URLs for the same rows.
pub fn url(set: u64, row: usize) -> String {
    let token = fastrand::Rng::with_seed(set << 32 | row as u64).u128(..);
    format!("https://shop.example.com/offers/spring-sale?utm_source=sms&c={row:08}&t={:028x}", token >> 16)
}

pub fn lines(header: &str, rows: usize, line: impl Fn(usize) -> String) -> Bytes {
    let mut file = header.to_owned();
    for row in 0..rows {
        let _ = writeln!(file, "{}", line(row));
    }
    file.into()
}

/// The file that most figures are about.
pub fn csv(set: u64, rows: usize) -> Bytes {
    lines("customer_id,url\n", rows, |row| format!("{row},{}", url(set, row)))
}

/// A CRM's export, with the parts of [`url`] as cells.
pub fn customers(rows: usize) -> Bytes {
    const NAMES: [&str; 7] = ["Ann", "Bo", "Cy", "Dee", "José", "Zoë", "Émile"];
    lines("customer_id,first_name,phone,store,token\n", rows, |row| {
        let token = &url(0, row)[72..];
        format!("{row:08},{},+1555{row:07},Store {},{token}", NAMES[row % NAMES.len()], row % 40)
    })
}
