//! All-or-nothing writes.
//!
//! Each file is written and flushed under a hidden name, and then renamed. A file that is replaced
//! keeps a second, hidden name until the whole set is in place. So a failure puts everything back,
//! and a process that is killed in between has destroyed nothing.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};
use zeroize::Zeroizing;

use super::{Document, ObjectKind, text};
use crate::{Error, ErrorKind};

const HIDDEN_PREFIX: &str = ".certgen-";

pub(super) struct NewFile {
    pub(super) path: PathBuf,
    pub(super) contents: Zeroizing<Vec<u8>>,
    pub(super) secret: bool,
}

impl NewFile {
    /// Writes and flushes the contents at `path`, where nothing may be yet.
    fn create(&self, path: &Path) -> io::Result<()> {
        let mode = if self.secret { 0o600 } else { 0o666 };
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(path)?;
        let written = file
            .write_all(&self.contents)
            .and_then(|()| file.sync_all());
        written.inspect_err(|_| drop(fs::remove_file(path)))
    }
}

/// Whether a file is at `path`, or an error if what is there may not be replaced.
pub(super) fn occupied(path: &Path, force: bool) -> Result<bool, Error> {
    let refusal = |what: &str| Error::new(ErrorKind::Exists, format!("{} {what}", path.display()));
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(Error::io("write", path, &error)),
        Ok(found) if !found.is_file() => {
            Err(refusal("exists, and is not a regular file").with_help("choose another --out"))
        }
        Ok(_) if force => Ok(true),
        Ok(_) => {
            Err(refusal("already exists")
                .with_help("choose another --out, or replace it with --force"))
        }
    }
}

pub(super) fn write_folder(folder: &Path, files: &[NewFile], force: bool) -> Result<(), Error> {
    if folder.is_dir() {
        return write_files(folder, files, force);
    }
    if fs::symlink_metadata(folder).is_ok() {
        let cause = format!("{} exists, and is not a folder", folder.display());
        return Err(Error::new(ErrorKind::Exists, cause));
    }
    let failed = |error: io::Error| Error::io("make", folder, &error);
    let parent = parent_of(folder);
    fs::create_dir_all(parent).map_err(failed)?;
    let mut staging = Builder::new()
        .prefix(HIDDEN_PREFIX)
        .tempdir_in(parent)
        .map_err(failed)?;
    for file in files {
        let written = file.create(&staging.path().join(&file.path));
        written.map_err(|error| Error::io("write", &folder.join(&file.path), &error))?;
    }
    flush_folder(staging.path());
    fs::rename(staging.path(), folder).map_err(failed)?;
    staging.disable_cleanup(true);
    flush_folder(parent);
    Ok(())
}

pub(super) fn write_files(folder: &Path, files: &[NewFile], force: bool) -> Result<(), Error> {
    let staged = files
        .iter()
        .map(|file| Staged::new(folder.join(&file.path), file, force));
    let staged: Vec<Staged> = staged.collect::<Result<_, _>>()?;
    let mut placed = Vec::new();
    for Staged { target, new, old } in staged {
        let moved = match old {
            Some(_) => new.persist(&target),
            None => new.persist_noclobber(&target),
        };
        if let Err(failure) = moved {
            placed.into_iter().for_each(undo);
            return Err(Error::io("write", &target, &failure.error));
        }
        placed.push((target, old));
    }
    placed
        .iter()
        .for_each(|(target, _)| flush_folder(parent_of(target)));
    Ok(())
}

/// A file that is on disk, but not yet under its name.
struct Staged {
    target: PathBuf,
    new: TempPath,
    /// The second name of the file that it replaces.
    old: Option<TempPath>,
}

impl Staged {
    fn new(target: PathBuf, file: &NewFile, force: bool) -> Result<Self, Error> {
        let replaces = occupied(&target, force)?;
        if replaces && !file.secret && holds_key(&target) {
            let cause = format!(
                "{} holds a secret key, which would be lost",
                target.display()
            );
            return Err(Error::new(ErrorKind::Exists, cause).with_help("choose another --out"));
        }
        let stage = || {
            let new = hidden(&target, "new", |path| file.create(path))?;
            Ok((new, replaces.then(|| second_name(&target)).transpose()?))
        };
        let (new, old) = stage().map_err(|error: io::Error| Error::io("write", &target, &error))?;
        Ok(Self { target, new, old })
    }
}

/// Whether a file holds a secret key, even among damage that keeps us from reading the key.
fn holds_key(path: &Path) -> bool {
    // Here "-" is a file's name, not standard input.
    text::read(&Path::new(".").join(path)).is_ok_and(|bytes| match Document::parse("", &bytes) {
        Ok(document) => document.holds_key(),
        Err(_) => text::to_ascii(&bytes).contains(ObjectKind::Key.label()),
    })
}

/// A hard link to `path`, or a copy where the file system has no links.
fn second_name(path: &Path) -> io::Result<TempPath> {
    let link = |second: &Path| match fs::hard_link(path, second) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            fs::copy(path, second).map(drop)
        }
        linked => linked,
    };
    hidden(path, "old", link)
}

/// Has `make` put a file beside `target`, under a hidden name that says what it is.
fn hidden(
    target: &Path,
    age: &str,
    make: impl FnMut(&Path) -> io::Result<()>,
) -> io::Result<TempPath> {
    // Cut short, so that the hidden name is never too long where the target's is not.
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    let suffix = format!("-{age}-{name:.32}");
    let made = Builder::new()
        .prefix(HIDDEN_PREFIX)
        .suffix(&suffix)
        .make_in(parent_of(target), make);
    Ok(made?.into_temp_path())
}

/// The caller reports the first failure. If this fails too, the old file keeps its second name.
fn undo((target, old): (PathBuf, Option<TempPath>)) {
    match old.map(|old| old.persist(&target)) {
        Some(Ok(())) => {}
        Some(Err(failure)) => drop(failure.path.keep()),
        None => drop(fs::remove_file(&target)),
    }
}

fn parent_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// Makes the renames survive a power cut, on the file systems that can.
fn flush_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
