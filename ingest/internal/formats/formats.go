package formats

import (
	"sync"

	"github.com/tokgate/tokgate/ingest/internal/reading"
)

// All are tried in order. The list is shared, and must not be changed.
var All = sync.OnceValue(func() []*reading.Format {
	return []*reading.Format{
		&storedFormat, &slotsSweep, &summaryTable, &gpuScaling, &endpointRepeats, &runtimeCells,
		&sglangJSON, &vllmJSON, &vllmThroughput, &vllmLatency, &vllmConsole, &sglangConsole, &guideLLM, &guideLLMCSV, &guideLLMConsole,
		&monitorView, &aiperf, &aiperfCSV, &aiperfRequests, &llmPerfSummary, &llmPerfRequests,
		&llamaBenchy, &llamaBenchyTable, &llamaBench, &llamaBenchTable, &llamaBatchedBench, &llamaSpeculative, &llamaServerReply,
		&inferencePerf, &inferencePerfRequests, &inferenceMAX, &ollamaVerbose, &ollamaReply,
		&evalScope, &evalScopeConsole, &trtllmBench, &trtllmConsole, &gptManagerBenchmark, &genAIBench, &mlPerf, &locust, &locustConsole,
		&inferenceBenchmarker, &inferenceBenchmarkerTable, &oneBatch, &oneBatchConsole, &oneBatchServer, &oneBatchServerConsole,
		&mlxBenchmark, &mlxGenerate, &optimumBenchmark, &optimumReport, &optimumText, &derivedView,
	}
})
