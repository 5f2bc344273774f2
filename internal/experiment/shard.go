package experiment

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tokgate/tokgate/measure"
	"github.com/tokgate/tokgate/schema"
)

// FindShare reads "I/N" or, if that is empty, a scheduler's variables. Count is 0 for a process that is on its own.
func FindShare(text string, getenv func(string) string) (measure.Share, error) {
	index, count, _ := strings.Cut(text, "/")
	source := "--shard " + text
	// MPI comes first, since it may itself be started by Slurm. A batch script has no step, and so is no shard.
	for _, names := range [][2]string{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"},
		{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}, {"JOB_COMPLETION_INDEX", "TOKGATE_SHARDS"},
	} {
		if text == "" && getenv(names[0]) != "" && getenv(names[1]) != "" {
			index, count, source = getenv(names[0]), getenv(names[1]), names[0]+" and "+names[1]
			break
		}
	}
	switch {
	case text+index != "":
	case getenv("JOB_COMPLETION_INDEX") != "":
		return measure.Share{}, errors.New("in an Indexed Job, set TOKGATE_SHARDS to its completions, or to 1 if each pod measures alone")
	default:
		return measure.Share{}, nil
	}
	const mostShards = 10_000
	i, indexErr := strconv.Atoi(index)
	n, countErr := strconv.Atoi(count)
	switch {
	case n == 1 && text == "" || text == "0/1":
		return measure.Share{}, nil
	case indexErr != nil || countErr != nil || i < 0 || i >= n || n > mostShards:
		return measure.Share{}, fmt.Errorf("%s: a shard is I/N, where I is from 0 to N−1 and N is at most %d", source, mostShards)
	}
	return measure.Share{Index: i, Count: n}, nil
}

// ShardPath names a shard's own file: beside the others if output ends in .json, and otherwise in that folder.
func ShardPath(output string, share measure.Share) string {
	name := fmt.Sprintf("shard-%d-of-%d.json", share.Index, share.Count)
	if stem, isFile := strings.CutSuffix(output, ".json"); isFile {
		return stem + "-" + name
	}
	return InFolder(output+"/", name)
}

// planDigest is equal for shards that were given the same work. Each may have its own seed.
func planDigest(plan *measure.Plan) string {
	sweep := plan.Sweep
	sweep.Seed = 0
	return digest(sweep, plan.Share.Count)
}

func digest(values ...any) string {
	data, _ := json.Marshal(values)
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:6])
}

// ByClock is the timetable of shards that have nothing in common but the time.
// Each warm-up and repeat gets a period; if that is zero, a generous one.
func ByClock(plan *measure.Plan, first time.Time, period time.Duration) measure.Timetable {
	if period == 0 {
		period = time.Minute
		if seconds := plan.Sweep.Loads[0].Seconds; seconds > 0 {
			period = 5*time.Second + time.Duration(1.5*seconds*float64(time.Second))
		}
	}
	group, next := digest(planDigest(plan), first.UnixMilli(), period), first
	share := schema.Shard{Index: plan.Share.Index, Count: plan.Share.Count}
	return func(context.Context, time.Time) (time.Time, string, error) {
		start := next
		next = next.Add(period)
		late := time.Since(start).Round(time.Millisecond)
		switch {
		case late <= schema.LatestStart:
			return start, group, nil
		case start.Equal(first):
			return start, group, fmt.Errorf("%s is late by %v; give a later --start-at", share, late)
		}
		return start, group, fmt.Errorf("%s is late by %v, as its last repeat overran; give --every more than %v", share, late, period)
	}
}

// ParseStart reads a time in RFC 3339, or as seconds since 1970.
func ParseStart(text string) (time.Time, error) {
	start, err := time.Parse(time.RFC3339, text)
	if seconds, isNumber := schema.ParseNumber(text); isNumber && seconds < 1e15 {
		start, err = time.UnixMilli(int64(seconds*1000)), nil
	}
	if err != nil || time.Until(start) > 24*time.Hour {
		return start, fmt.Errorf("%q is no time in the coming day; write it like 2027-01-02T15:04:05Z, or as seconds since 1970", text)
	}
	return start, nil
}
