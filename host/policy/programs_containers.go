package policy

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// hostOptions give a container rights on the machine, whatever their value.
	hostOptions = "--privileged --cap-add --device --device-cgroup-rule --security-opt --volumes-from --use-api-socket --rootfs"
	// namespaceOptions do so when they name the host's namespace or another container's.
	namespaceOptions = "--network --net --pid --ipc --uts --userns --cgroupns"
)

// containerPrograms hand work to a daemon that the sandbox does not confine.
func containerPrograms() family {
	const reads = "ps ls list images logs inspect top stats port diff history events info version df config search show"
	const runValues = "-e --env -v --volume --mount -p --publish -w --workdir -u --user --name --platform --entrypoint " +
		"-m --memory --cpus -l --label --cap-add --cap-drop --device --security-opt --add-host --restart -h --hostname " +
		"--tmpfs --shm-size --ulimit --gpus --pull --dns --expose --volumes-from --group-add --health-cmd " + namespaceOptions
	run := program{values: runValues, reads: "--env-file", writes: "--cidfile", leading: true, does: custom(inContainer)}
	build := program{values: "-t --tag -f --file --build-arg --target --platform --network -o --output --secret --build-context --allow -v --volume",
		does: when{"--push", ReasonPublish, custom(buildImage)}}
	common := func(more verbs) verbs {
		more[reads] = looks
		more["pull tag wait"] = manages
		more["exec"] = run
		more["stop kill restart pause"] = ReasonKill
		more["rm rmi remove prune"] = ReasonDestroyData
		more["push"] = ReasonPublish
		more["login logout"] = ReasonCredentials
		return more
	}
	engine := func(more verbs) verbs {
		more["build"], more["run create"], more["start"] = build, run, manages
		more["save export"] = program{writes: "-o --output", does: looks}
		return common(more)
	}
	services := custom(composeFiles)
	compose := program{values: "-f --file -p --project-name --profile --project-directory --progress --ansi", reads: "--env-file",
		leading: true, needs: containerAccess, does: common(verbs{
			"up create start watch": both{services, when{"-V --renew-anon-volumes", ReasonDestroyData, manages}},

			"run":   both{services, run},
			"build": both{services, when{"--push", ReasonPublish, manages}},
			"down":  when{"-v --volumes --rmi", ReasonDestroyData, ReasonKill},
		})}
	return family{
		"docker podman nerdctl": program{values: "-H --host -c --context", leading: true, needs: containerAccess, does: engine(verbs{
			"compose": compose,
			"volume":  common(verbs{"create": when{"-o --opt", ReasonHostAccess, manages}}),
			"network": common(verbs{"create": manages}),

			"container image system builder buildx context manifest": engine(verbs{}),
		})},
		"docker-compose podman-compose": compose,
	}
}

// inContainer judges what a container gets, and its command as if it ran here.
func inContainer(c *call) {
	manages.apply(c)
	c.containerOptions()
	c.exec(append(c.all("--entrypoint"), after(c.operands, 1)...))
}

func (c *call) containerOptions() {
	if c.has(hostOptions) || slices.ContainsFunc(c.all(namespaceOptions), isSharedNamespace) {
		c.flag(ReasonHostAccess)
	}
	for _, volume := range c.all("-v --volume") {
		c.mount(volumeSource(volume), c.cwd)
	}
	for _, spec := range c.all("--mount") {
		if hasHole(spec) || fits(spec, `*volume-opt* *"*`) {
			c.flag(ReasonHostAccess)
		} else if !among(field(spec, "type"), "volume tmpfs") {
			c.mount(field(spec, "src source"), c.cwd)
		}
	}
}

func isSharedNamespace(name string) bool {
	return hasHole(name) || fits(name, "host name=host* container:* ns:*")
}

// volumeSource returns the host's side of source:target, or "" for a volume
// that is not a path.
func volumeSource(volume string) string {
	start := 0
	if fits(volume, `*:\* *:/*:/*`) && strings.Index(volume, ":") == 1 {
		start = 2 // a drive letter
	}
	source, _, paired := strings.Cut(volume[start:], ":")
	if !hasHole(source) && (!paired || !strings.ContainsAny(source, `/\.~`)) {
		return ""
	}
	return volume[:start] + source
}

// field returns a value from a list such as type=bind,src=/a.
func field(list, keys string) (value string) {
	for pair := range strings.SplitSeq(list, ",") {
		if key, v, _ := strings.Cut(pair, "="); among(strings.ToLower(key), keys) {
			value = v
		}
	}
	return value
}

// mount judges handing a path to a container.
func (c *call) mount(source, dir string) {
	if source == "" {
		return
	}
	if within(source, "~") {
		source = c.home + source[1:]
	}
	if real := c.follow(absolute(source, dir)); hasHole(real) || !c.inProject(real) || strings.HasSuffix(real, ".sock") {
		c.flagOn(ReasonHostAccess, "mounts "+real)
	} else {
		c.touch(readingTree, real)
		c.touch(writing, real)
	}
}

func buildImage(c *call) {
	manages.apply(c)
	readingTree.apply(c)
	c.containerOptions()
	if c.has("--allow --ssh") {
		c.flag(ReasonHostAccess)
	}
	for _, secret := range c.all("--secret") {
		c.touch(reading, field(secret, "src source"))
	}
	for _, context := range c.all("--build-context") {
		_, dir, _ := strings.Cut(context, "=")
		c.touch(readingTree, dir)
	}
	for _, output := range c.all("-o --output") {
		if field(output, "type") == "registry" || field(output, "push") == "true" {
			c.flag(ReasonPublish)
		}
		c.touch(writing, cmp.Or(field(output, "dest"), output))
	}
}
