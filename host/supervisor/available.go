package supervisor

// Unavailable names the built-in plugins that cannot work in a project with this PATH.
func (s *Supervisor) Unavailable(project, path string) (names []string) {
	for _, builtin := range s.options.Builtins {
		if s.WhyUnavailable(builtin.Name, project, path) != "" {
			names = append(names, builtin.Name)
		}
	}
	return names
}

// WhyUnavailable gives a plugin's reason and the mend, or "" if it can work.
func (s *Supervisor) WhyUnavailable(name, project, path string) string {
	for _, p := range s.plugins() {
		if p.Name == name && p.builtin() && p.source.Unavailable != nil {
			return p.source.Unavailable(project, path, p.tuning.Load().settings)
		}
	}
	return ""
}
