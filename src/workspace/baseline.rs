//! Finds what an environment is compared with, wherever it was and whatever it was called.

use std::sync::Arc;

use super::Workspace;
use super::history::GitHistory;
use super::revision::{Revision, Settings};
use crate::config::{Environment, FILE_NAME};
use crate::object::GroupKind;
use crate::output::{Environments, Relocated, read_index};
use crate::plan::{Gate, Plan};
use crate::problem::{Code, Problem};
use crate::sys::git::{Git, SHALLOW, Version};
use crate::tree::{Memory, Tree};

/// What the changes are told against.
pub enum Against {
    /// The copy that is checked and written: the folder, or Git's index. Where it has nothing of an environment,
    /// `HEAD` still knows the frozen children.
    Folder,
    /// The same for a gate, which must also know what goes. So `HEAD` stands in for a folder that is not there.
    FolderOrHead,
    /// An archive or an artifact. It is one environment's, whatever that is called.
    Artifact,
    Revision(Revision),
    /// A published branch, with the settings that it was last published from.
    Branch(Revision),
}

#[derive(Default)]
pub struct Baseline {
    /// The earlier output, at today's path. Without it, the copy that is written to is the baseline.
    pub files: Option<Arc<dyn Tree>>,
    /// Another place to look for frozen children.
    pub elsewhere: Option<Arc<dyn Tree>>,
    /// The folder that it had, if that was another.
    pub moved_from: Option<String>,
    /// What the earlier settings called stateful. A change must not take away the guard together with the data.
    pub stateful: Vec<GroupKind>,
    pub history: Option<GitHistory>,
    /// What it means if there is no earlier output.
    pub absence: Absence,
}

#[derive(Default)]
pub enum Absence {
    #[default]
    NewEnvironment,
    /// Nothing says whether it is new.
    Unexplained,
    /// It may well be in a cluster.
    Suspect { why: String, hint: &'static str },
}

const FOR_NO_OUTPUT: &str =
    "compare with a revision that has the output; if you commit none, use `beget publish --diff`";
const FOR_RENAME: &str = "rename an environment in a change that leaves its settings as they are, and add others in another change";
const FOR_BRANCH: &str = "if it was published before, put its folder at this path on the branch; delete those that no cluster syncs";

fn suspect(why: impl Into<String>, hint: &'static str) -> Absence {
    Absence::Suspect {
        why: why.into(),
        hint,
    }
}

impl Workspace {
    /// What `--against` names.
    pub fn against(&self, revision: &str) -> Result<Against, Problem> {
        let git = Git::find(&self.root)?;
        let commit = git.resolve(revision)?;
        Ok(Against::Revision(self.open_revision(git, &commit)?))
    }

    /// `commit` has both the settings and the output.
    pub fn open_revision(&self, git: Git, commit: &str) -> Result<Revision, Problem> {
        Revision::open(self, git, commit, commit)
    }

    /// `None` outside Git, and before the first commit.
    pub fn head(&self) -> Result<Option<Revision>, Problem> {
        let Some(git) = self.git()? else {
            return Ok(None);
        };
        match git.commit("HEAD") {
            Some(commit) => self.open_revision(git, &commit).map(Some),
            None => Ok(None),
        }
    }

    /// It starts no program outside a work tree.
    pub(super) fn git(&self) -> Result<Option<Git>, Problem> {
        let mut above = self.root.ancestors();
        if !above.any(|folder| folder.join(".git").exists()) {
            return Ok(None);
        }
        Git::find(&self.root).map(Some)
    }

    pub(super) fn baseline(
        &self,
        against: &Against,
        environment: &Environment,
    ) -> Result<Baseline, Problem> {
        let folder = environment.folder()?;
        match against {
            Against::Artifact => Ok(Baseline::default()),
            Against::Revision(revision) => Ok(self.at_revision(revision, environment, folder)),
            Against::Branch(branch) => self.on_branch(branch, environment, folder),
            _ if read_index(&*self.files, folder).is_some() => Ok(Baseline::default()),
            Against::FolderOrHead => self.without_folder(environment, folder),
            Against::Folder => {
                // If Git fails, so does the search for frozen children in `HEAD`, and only where there are any.
                let earlier = self.without_folder(environment, folder).unwrap_or_default();
                Ok(Baseline {
                    elsewhere: earlier.files,
                    ..Baseline::default()
                })
            }
        }
    }

    /// The name that an environment's folder has at a revision, if it has one.
    pub(super) fn earlier_name(&self, revision: &Revision, environment: &str) -> Option<String> {
        if revision.has_output_of(environment) {
            return Some(environment.into());
        }
        let Settings::Read(earlier) = &revision.settings else {
            return None;
        };
        let name = earlier
            .renames(&self.todays_environments())
            .remove(environment)?;
        revision.has_output_of(&name).then_some(name)
    }

    pub(super) fn todays_environments(&self) -> Environments {
        let bytes = self.files.read(FILE_NAME).unwrap_or_default();
        Environments::parse(&bytes).unwrap_or_default()
    }

    fn at_revision(&self, revision: &Revision, environment: &Environment, today: &str) -> Baseline {
        match self.earlier_name(revision, &environment.name) {
            Some(name) => found(revision, &name, today),
            None => Baseline {
                files: Some(Arc::new(Memory::default())),
                absence: self.absence(revision, &environment.name),
                ..Baseline::default()
            },
        }
    }

    fn absence(&self, revision: &Revision, environment: &str) -> Absence {
        let commit = format!("{:.12}", revision.output_commit);
        let earlier = match &revision.settings {
            Settings::Read(earlier) => earlier,
            Settings::Absent => return Absence::NewEnvironment,
            Settings::Unknown => {
                return suspect(
                    format!(
                        "beget cannot read the {FILE_NAME} of {commit}, or tell which one it was"
                    ),
                    FOR_NO_OUTPUT,
                );
            }
        };
        let today = self.todays_environments();
        let renames = earlier.renames(&today);
        if earlier.renders(environment) || renames.contains_key(environment) {
            return suspect(
                format!("the {FILE_NAME} of {commit} has it already"),
                FOR_NO_OUTPUT,
            );
        }
        for name in earlier.missing_from(&today) {
            let shows_as_removed = revision.has_output_of(name)
                && read_index(&*self.files, &revision.folder(name)).is_none()
                && !renames.values().any(|renamed| renamed == name);
            if !shows_as_removed {
                return suspect(format!("it may be `{name}` under another name"), FOR_RENAME);
            }
        }
        Absence::NewEnvironment
    }

    /// The output was deleted, or moved in beget.yaml alone, or has never been rendered.
    fn without_folder(&self, environment: &Environment, today: &str) -> Result<Baseline, Problem> {
        let Some(head) = self.head()? else {
            let absence = match self.abandoned_folders().first() {
                Some(folder) => suspect(
                    format!("`{folder}` may be its earlier output"),
                    "if it is, move it here; if no cluster syncs it, delete it",
                ),
                None => Absence::Unexplained,
            };
            return Ok(Baseline {
                absence,
                ..Baseline::default()
            });
        };
        let mut baseline = self.at_revision(&head, environment, today);
        if self.earlier_name(&head, &environment.name).is_none() {
            baseline.files = None;
        }
        // Where no output is committed, the folder that is left behind is all that there is.
        if let Settings::Read(earlier) = &head.settings {
            let renamed = earlier
                .renames(&self.todays_environments())
                .remove(&environment.name);
            let left = head.folder(renamed.as_ref().unwrap_or(&environment.name));
            if read_index(&*self.files, &left).is_some() {
                baseline.files = Some(relocated(self.files.clone(), &left, today));
                baseline.moved_from = Some(left);
            } else if earlier.renders(&environment.name) && !head.ever_had(&left)? {
                baseline.absence = Absence::Unexplained;
            }
        }
        Ok(baseline)
    }

    fn on_branch(
        &self,
        branch: &Revision,
        environment: &Environment,
        today: &str,
    ) -> Result<Baseline, Problem> {
        let on_tip = self.output_at(Version::Commit(branch.output_commit.clone()));
        if read_index(&on_tip, today).is_some() {
            return Ok(Baseline {
                files: None,
                moved_from: None,
                history: Some(history(branch, today)),
                ..found(branch, &environment.name, today)
            });
        }
        if let Some(name) = self.earlier_name(branch, &environment.name) {
            return Ok(found(branch, &name, today));
        }
        let mut left = branch.environments();
        left.retain(|name| self.config.environment(name).is_err());
        // Two that one beget.yaml had side by side are not one.
        if matches!(&branch.settings, Settings::Read(earlier) if earlier.renders(&environment.name))
        {
            left.clear();
        }
        let absence = if branch.ever_had(today)? {
            suspect("the branch had its folder before", FOR_BRANCH)
        } else if let Settings::Unknown = branch.settings {
            suspect(
                "this clone lacks the commit that was last published",
                SHALLOW,
            )
        } else if let Some(name) = left.first() {
            suspect(format!("it may be `{name}` under another name"), FOR_BRANCH)
        } else {
            Absence::NewEnvironment
        };
        Ok(Baseline {
            absence,
            ..Baseline::default()
        })
    }
}

/// `name` is what the revision calls the environment, and `today` is its folder now.
fn found(revision: &Revision, name: &str, today: &str) -> Baseline {
    let earlier = revision.folder(name);
    let stateful = match &revision.settings {
        Settings::Read(earlier) => earlier.stateful(name),
        Settings::Absent | Settings::Unknown => Vec::new(),
    };
    Baseline {
        files: Some(relocated(revision.files.clone(), &earlier, today)),
        elsewhere: None,
        stateful,
        history: Some(history(revision, &earlier)),
        moved_from: (earlier != today).then_some(earlier),
        absence: suspect(
            format!(
                "{:.12} has other manifests in its folder",
                revision.output_commit
            ),
            FOR_NO_OUTPUT,
        ),
    }
}

fn history(revision: &Revision, folder: &str) -> GitHistory {
    GitHistory {
        git: revision.git.clone(),
        commit: revision.output_commit.clone(),
        folder: folder.into(),
    }
}

fn relocated(tree: Arc<dyn Tree>, earlier: &str, today: &str) -> Arc<dyn Tree> {
    if earlier == today {
        return tree;
    }
    Arc::new(Relocated {
        tree,
        earlier: earlier.into(),
        today: today.into(),
    })
}

impl Baseline {
    /// Tells a plan where its baseline was, or why it has none.
    pub(super) fn explain(&self, plan: &mut Plan, gate: &Gate) {
        let name = &plan.environment;
        if let Some(earlier) = &self.moved_from {
            let message = format!("`{name}` is compared with `{earlier}`, where its output was");
            let hint = "give its Kustomization or Application the new path, and keep that one's name: deleting it \
                        deletes what it applied";
            plan.problems
                .push(Problem::new(Code::MovedOutput, message).hint(hint));
        }
        if plan.has_baseline || gate.deny.is_empty() {
            return;
        }
        let message =
            format!("`{name}` has no earlier output here, so --deny cannot see what goes");
        let warning = Problem::new(Code::NoBaseline, message);
        match &self.absence {
            Absence::NewEnvironment => {}
            Absence::Unexplained => {
                let hint = "that is right for a new environment; after deleting or moving its output, look for \
                            removals yourself";
                plan.problems.push(warning.hint(hint));
            }
            Absence::Suspect { why, hint } => {
                let warning = warning.with_note(format!("it is not taken for new, as {why}"));
                plan.blind_spots.push(warning.hint(*hint).into());
            }
        }
    }
}
