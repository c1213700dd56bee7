//! C2SP checkpoints in signed notes: a server's signed word on a campaign's size and root.

use signed_note::{Note, StandardSigner, StandardVerifier, VerifierList};
use tlog_tiles::Hash;

use crate::{digest::digest, error::Result, pb, refusal};

const NAME: &str = "campaign-ledger";
/// It begins the extension line that keeps the signer's key with a checkpoint.
const KEY: &str = "key ";

/// Signs checkpoints with a store's Ed25519 key.
pub struct Notary {
    signer: StandardSigner,
    pub verifier_key: String,
}

impl Notary {
    /// A new pair of keys as two lines: the signer's, then the verifier's.
    pub fn new_keys() -> String {
        let (signer, verifier) = signed_note::generate_key(&mut rand_core::OsRng, NAME);
        format!("{signer}\n{verifier}\n")
    }

    pub fn from_keys(keys: &str) -> Result<Self> {
        let parse = |(signer, verifier): (&str, &str)| {
            Some(Self { signer: StandardSigner::new(signer).ok()?, verifier_key: verifier.trim().to_owned() })
        };
        keys.split_once('\n').and_then(parse).ok_or_else(|| refusal!(StoreDamaged, "the signing key is damaged"))
    }

    /// `branch` is empty unless the log was set back. It is part of the origin, so no origin has two roots for one size.
    pub fn sign(&self, campaign: &pb::Campaign, branch: &str, size: u64, root: Hash) -> Result<String> {
        // A backup keeps the identity, and may be restored on a server with other keys.
        let server = digest(&[self.verifier_key.as_bytes()]) as u64;
        let origin = format!("{NAME}/{}/{}/{server:016x}/{branch}", campaign.id, campaign.identity);
        let signed = || {
            let key = format!("{KEY}{}\n", self.verifier_key);
            let checkpoint = tlog_tiles::Checkpoint::new(origin.trim_end_matches('/'), size, root, &key).ok()?;
            let mut note = Note::new(&checkpoint.to_bytes(), &[]).ok()?;
            note.add_sigs(&[&self.signer]).ok()?;
            String::from_utf8(note.to_bytes()).ok()
        };
        signed().ok_or_else(|| refusal!(Internal, "the checkpoint could not be signed"))
    }
}

/// A checkpoint that someone kept.
pub struct Checkpoint {
    note: Note,
    pub campaign: String,
    /// One from 0.3.0 or before has none.
    pub identity: Option<String>,
    pub branch: String,
    /// The key that it says signed it. One from before 0.3.0 has none.
    pub key: Option<String>,
    pub size: u64,
    pub root: Hash,
}

impl Checkpoint {
    pub fn parse(text: &str) -> Result<Self> {
        // A checkpoint that went through a chat or an editor may have other line ends.
        let text = text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n") + "\n";
        let parsed = || {
            let note = Note::from_bytes(text.as_bytes()).ok()?;
            let checkpoint = tlog_tiles::Checkpoint::from_bytes(note.text()).ok()?;
            let origin = checkpoint.origin().strip_prefix(NAME)?.strip_prefix('/')?;
            let (campaign, identity, branch) = match Vec::from_iter(origin.split('/'))[..] {
                [campaign] => (campaign, None, ""),
                [campaign, branch] => (campaign, None, branch),
                [campaign, identity, _server] => (campaign, Some(identity), ""),
                [campaign, identity, _server, branch] => (campaign, Some(identity), branch),
                _ => return None,
            };
            let key = checkpoint.extension().lines().find_map(|line| line.strip_prefix(KEY)).map(String::from);
            Some(Self {
                campaign: campaign.into(),
                identity: identity.map(String::from),
                branch: branch.into(),
                key,
                size: checkpoint.size(),
                root: *checkpoint.hash(),
                note,
            })
        };
        parsed().ok_or_else(|| {
            refusal!(
                InvalidFile,
                "this is not a checkpoint; it should be three or four lines, a blank one and a signature"
            )
        })
    }

    pub fn is_signed_by_any(&self, verifier_keys: &[&str]) -> Result<bool> {
        for key in verifier_keys {
            let verifier = StandardVerifier::new(key.trim())
                .map_err(|error| refusal!(InvalidField, "{key:?} is not a key: {error}"))?;
            if self.note.verify(&VerifierList::new(vec![Box::new(verifier)])).is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkpoint_is_signed_by_its_server_alone_and_cannot_be_edited() {
        let [ours, theirs] = [(); 2].map(|()| Notary::from_keys(&Notary::new_keys()).unwrap());
        let text = ours
            .sign(
                &pb::Campaign { id: "harbour".into(), identity: "1.2".into(), ..Default::default() },
                "",
                12,
                Hash([7; 32]),
            )
            .unwrap();
        let kept = Checkpoint::parse(&text.replace('\n', "\r\n")).unwrap();
        assert_eq!((kept.campaign.as_str(), kept.size, kept.root), ("harbour", 12, Hash([7; 32])));
        assert_eq!(
            (kept.is_signed_by_any(&[kept.key.as_ref().unwrap()]), kept.is_signed_by_any(&[&theirs.verifier_key])),
            (Ok(true), Ok(false))
        );
        let edited = Checkpoint::parse(&text.replace("\n12\n", "\n11\n")).unwrap();
        assert_eq!(edited.is_signed_by_any(&[&ours.verifier_key]), Ok(false));
    }
}
