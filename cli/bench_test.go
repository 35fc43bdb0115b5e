package cli

import "testing"

func TestBenchNeedsALoginOrInsecureOffLoopback(t *testing.T) {
	for _, variable := range []string{"NATS_CREDS", "NATS_NKEY", "NATS_USER", "NATS_PASSWORD", "NATS_CERT"} {
		t.Setenv(variable, "")
	}
	refused := func(insecure bool) bool {
		_, err := (&benchCommand{Preset: new("cluster"), NATS: "nats://hub.test", Insecure: insecure}).plan()
		return err != nil
	}
	if !refused(false) || refused(true) {
		t.Error("--insecure does not decide")
	}
	t.Setenv("NATS_USER", "token")
	if refused(false) {
		t.Error("a login in the environment was not seen")
	}
}
