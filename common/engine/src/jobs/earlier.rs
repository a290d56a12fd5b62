//! Files whose rows have short URLs from an earlier job.

use linkmill_files::{Input, Reading, interpret};
use linkmill_model::job::{Manifest, Mode};
use linkmill_model::rows::Rows;
use linkmill_model::{EarlierLink, Link, LinkId, Problem, RowAction, RowCreation, Rulebook, ShortUrl};
use linkmill_store::repo::links;
use linkmill_store::{Result, keys};

use super::Jobs;

/// So many rows show whether a file has the options that made its links.
const SAMPLE_ROWS: usize = 50;

/// For each link of a row: the link that it has already, if any.
pub type KeptLinks = Vec<Option<(LinkId, Box<Link>)>>;

impl Jobs<'_> {
    /// Looks up the short URLs of rows that have been admitted. A row is refused if it asks for another link.
    pub async fn kept_links(
        self,
        rows: &[&RowCreation],
        rules: Rulebook<'_>,
    ) -> Result<Vec<Result<KeptLinks, Problem>>> {
        let id_of = |earlier: &Option<EarlierLink>| earlier.as_ref()?.id(rules.config);
        let ids: Vec<_> =
            rows.iter().flat_map(|row| &row.links).filter_map(|link| id_of(&link.earlier)).collect();
        let mut found = links::get_many(&self.0.db, &ids).await?.into_iter();
        let mut of_row = |row: &RowCreation| {
            let mut next_found = |id| Some((id, Box::new(found.next()??)));
            let all = row.links.iter().map(|link| id_of(&link.earlier).and_then(&mut next_found));
            let kept: KeptLinks =
                all.map(|kept| kept.filter(|(_, link)| link.group.workspace == *rules.workspace)).collect();
            for (wanted, (id, link)) in
                row.links.iter().zip(&kept).filter_map(|(wanted, kept)| Some((wanted, kept.as_ref()?)))
            {
                EarlierLink::check(id, link, &wanted.draft, rules.workspace)?;
            }
            Ok(kept)
        };
        Ok(rows.iter().map(|row| of_row(row)).collect())
    }

    /// Compares a file with the job that gave its rows their short URLs, at the first chunk that has any.
    pub(super) async fn reconcile(
        self,
        reading: &mut Reading,
        rows: &Rows,
        input: &Input<'_>,
        rules: Rulebook<'_>,
    ) -> Result<()> {
        if reading.chunks_with_short_urls != 1 || rows.iter().all(|row| row.earlier.is_none()) {
            return Ok(());
        }
        if reading.manifest.mode != Mode::Update {
            return self.require_same_options(&reading.manifest, rows, rules).await;
        }
        match self.first_manifest(rows, rules).await? {
            Some(first) => Ok(reading.follow(&first, input)?),
            None => Ok(()),
        }
    }

    /// If no row asks for the link that it has, an option is missing. Workers would fail those rows, but the
    /// corrected ones would get their links without it.
    async fn require_same_options(self, manifest: &Manifest, rows: &Rows, rules: Rulebook<'_>) -> Result<()> {
        let admitted = |row| match interpret(manifest, row, rules.now) {
            Ok(RowAction::Create(mut creation)) => creation.admit(rules).ok().map(|()| creation),
            _ => None,
        };
        let sample: Vec<_> =
            rows.iter().filter(|row| row.earlier.is_some()).filter_map(admitted).take(SAMPLE_ROWS).collect();
        let verdicts = self.kept_links(&Vec::from_iter(&sample), rules).await?;
        if verdicts.iter().flatten().flatten().any(Option::is_some) {
            return Ok(());
        }
        Ok(verdicts.into_iter().try_for_each(|verdict| verdict.map(drop))?)
    }

    /// The manifest of the job that made the first of these rows' links, while that job is kept.
    async fn first_manifest(self, rows: &Rows, rules: Rulebook<'_>) -> Result<Option<Manifest>> {
        let mut short_urls =
            rows.iter().filter_map(|row| row.earlier).flat_map(|earlier| &earlier.short_urls);
        let Some(LinkId { domain, key }) = short_urls.find_map(|url| ShortUrl::link_id(url).ok()) else {
            return Ok(None);
        };
        let id = LinkId { domain: rules.config.site.stored_form(domain), key };
        match self.0.db.get(&keys::link(&id)).await? {
            Some(link) if link.group.workspace == *rules.workspace => {
                self.0.db.get(&keys::manifest(link.origin.job)).await
            }
            _ => Ok(None),
        }
    }
}
