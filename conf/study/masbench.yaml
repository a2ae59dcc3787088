# MASBench's memory evaluation, recounted from its per-question files. The repository states no licence.
kind: masbench
url: https://raw.githubusercontent.com/aorogat/MASBench/f465aeab87d56a0853d74dcd261ea3c24dcf9e6b/results/memory/
source: aorogat/MASBench, results/memory/memoryagentbench_results_table.tex
runs:
  Agno:
    published: [12.0, 19.0, 2.0, 43.2, 19.1, 0.6, 15.1, 7.8, 0.0, 18.3, 9.2, 27.0, 0.8, 13.9, 12.5]
    files:
      Agno_Accurate_Retrieval_20251217_183504.json: 2a2f1ea5dacc538db3e806328b69c72dc3fd0ea18924f08fa788c47a89e29587
      Agno_Conflict_Resolution_20251217_212426.json: 12ceaa87d131f560820c0d8ae177a6a2eac83b4f282f73eef4bfdc03e2c146a2
      Agno_Long_Range_Understanding_20251217_203722.json: 18492881d8a331d134fd80f2918f847c096588aa9fea418dee219b5f51617eaa
      Agno_Test_Time_Learning_20251223_162755.json: 8af2d3544a847fbd4160cf474bb553d80eecda6bb314e0bb13d3950c51df2837
  Crewai:
    published: [14.0, 22.0, 3.0, 48.7, 21.9, 5.6, 12.2, 8.9, 0.0, 19.7, 9.9, 26.2, 0.8, 13.5, 13.5]
    files:
      Crewai_Accurate_Retrieval_20251216_031623.json: eb569446382e2b7546854136677fd217e62e9138dfdf49cff4ad73ee98beae07
      Crewai_Conflict_Resolution_20251217_030046.json: e5e30ef9927c83d0c6b99b25cfab012692b30fe5321466838a83cb7c33e48458
      Crewai_Long_Range_Understanding_20251216_224724.json: e04b78b121fe30de31c69757f93ac3dc08e6ce8f5531acaed214ed1b5d60be94
      Crewai_Test_Time_Learning_20251223_221042.json: 9edeb114410a3a46445b12c8dfdd1ff421c2b3ac0b40b570e57d7c7a086335a6
  LangGraph:
    published: [14.0, 24.0, 31.3, 63.3, 33.2, 22.8, 0.0, 11.4, 20.0, 40.8, 30.4, 36.0, 4.5, 20.2, 23.8]
    files:
      LangGraph_Accurate_Retrieval_20251218_212123.json: 9aac09d034d902728b6e9f6c31358a3d455fe3979f60bdd18608a9d4e294ea9f
      LangGraph_Conflict_Resolution_20251218_172516.json: 39775fca1c595dddfd726b7c708d19aaa0fa6b23502a6124a82f23b0c5177de7
      LangGraph_Long_Range_Understanding_20251218_163449.json: 99a5f6049e9e29e639e758e87147522c4e008520d398b1e6d48bb3ed00c8f386
      LangGraph_Test_Time_Learning_20251223_234213.json: dce606a0cc7d8a4d9d730cd247526f8fb5397765df06576d2a29364049a2c8cd
    older:
      LangGraph_Test_Time_Learning_20251219_153308.json: 32a9f6a51a058084ceef8713915b417a6d3a1d14ce7436ee2e1970b8eb332d79
  LangGraph_STM_LTM_CTX50:
    published: [35.0, 35.0, 41.7, 3.7, 28.8, 38.6, 3.9, 21.3, 0.0, 1.4, 0.7, 0.2, 0.2, 0.2, 12.8]
    files:
      LangGraph_STM_LTM_CTX50_Accurate_Retrieval_20251224_211616.json: f38654f97e9556d289d2d024386c677878a64ff0d57bda4e9eec8b3532f05fbf
      LangGraph_STM_LTM_CTX50_Conflict_Resolution_20251224_223339.json: 78c34dc3cd1e6f79823f147e18b1e89addcd33f8dc74ab2b89c831189d3e08d8
      LangGraph_STM_LTM_CTX50_Long_Range_Understanding_20251224_220236.json: a914e16a528277085312d5c1525d2dfdbec0b89c7670a987915c86f70e127a31
      LangGraph_STM_LTM_CTX50_Test_Time_Learning_20251224_215345.json: 693240ceeee8e1f165212afb6feb4675166bc6818264404fdea8219c850986a5
  LangGraph_STM_LTM_CTX512:
    published: [36.0, 34.0, 44.0, 65.6, 44.9, 35.6, 12.8, 24.2, 0.0, 35.2, 17.6, 0.0, 0.0, 0.0, 21.7]
    files:
      LangGraph_STM_LTM_CTX512_Accurate_Retrieval_20251224_181413.json: 2109f617e6928e7908fcff86f98621d39ef0d965f1024071e03c39ba2c51ccce
      LangGraph_STM_LTM_CTX512_Conflict_Resolution_20251224_193600.json: a6bedafd4c88f613f92b1953acf8f4771f2cceb58ded0d2893cfff4fd5789e91
      LangGraph_STM_LTM_CTX512_Long_Range_Understanding_20251224_190155.json: 98916c987c0ad72baf474ca37f99feeadc656e3f936726ac63adda70cda14a5f
      LangGraph_STM_LTM_CTX512_Test_Time_Learning_20251224_185310.json: 4178a454533f77babfa63e883513330cd2c8bcf0e7f90397c2a44425ec3e30b0
  LangGraph_STM_LTM_CTX1024:
    published: [34.0, 35.0, 41.3, 64.2, 43.6, 38.0, 19.8, 28.9, 0.0, 40.8, 20.4, 0.0, 0.2, 0.1, 23.3]
    files:
      LangGraph_STM_LTM_CTX1024_Accurate_Retrieval_20251224_235302.json: ee9cb3e5430049cfedbb82092f7be6eb431bc41096363fcb661c73c7969c03fa
      LangGraph_STM_LTM_CTX1024_Conflict_Resolution_20251225_011710.json: 7642691f8f24960ec6c2dc0b4aa99c3e3f4b5100588c0126678e89bfb42c10e0
      LangGraph_STM_LTM_CTX1024_Long_Range_Understanding_20251225_004300.json: b81e4027761985308e6e1a8eb75cb13550648ad91ffef352b63f6a13c08bec60
      LangGraph_STM_LTM_CTX1024_Test_Time_Learning_20251225_003431.json: 2181eb26ee67565365ab50d34041b10a3b4fac3890016f00b365f7dfb54faf31
  LangGraph_STM_LTM_CTX2048:
    published: [37.0, 30.0, 39.3, 63.7, 42.5, 34.6, 19.4, 27.0, 0.0, 40.8, 20.4, 0.0, 0.5, 0.2, 22.5]
    files:
      LangGraph_STM_LTM_CTX2048_Accurate_Retrieval_20251225_024209.json: e7bea047569bb1e95cbcf10e70b849f400018bac569f98917050ad31c9ef0879
      LangGraph_STM_LTM_CTX2048_Conflict_Resolution_20251225_040943.json: a25949bf1333ca97cdc499ce0bd5386680858c64a1a6419e4633c62ac393c7b6
      LangGraph_STM_LTM_CTX2048_Long_Range_Understanding_20251225_033448.json: 7a84d40b7532a684a2f2dc55fc29dd5ddd18c62483c43e60344d846476ec364c
      LangGraph_STM_LTM_CTX2048_Test_Time_Learning_20251225_032538.json: edaf1c167b59e50328a585ecdc060bcfcbb1d5eb2bb3ca67cad071b45b9faa66
  LangGraph_STM_LTM_CTX4096:
    published: [33.0, 34.0, 36.7, 60.4, 41.0, 32.2, 14.6, 23.4, 0.0, 29.6, 14.8, 0.0, 0.0, 0.0, 19.8]
    files:
      LangGraph_STM_LTM_CTX4096_Accurate_Retrieval_20251225_054647.json: 6eaf33be01539ce7b55c30d1785bc86c0af26f87b525a5ef4e8739702183a7e3
      LangGraph_STM_LTM_CTX4096_Conflict_Resolution_20251225_071845.json: 220c1d736c6ae00beedf2c1c146f51d95516a2d73d5ea9bb8d411ec999501c5e
      LangGraph_STM_LTM_CTX4096_Long_Range_Understanding_20251225_064358.json: ad2446b85d44201c6d7f0019bef1e38c01cbe7d2353d67cfd827c485d1a20325
      LangGraph_STM_LTM_CTX4096_Test_Time_Learning_20251225_063505.json: 1fa260d436009e3eb067e4086505c7ff0e81b26cee74f44fd12e507f25721e49
  LangGraph_STM_LTM_CTX8192:
    published: [31.0, 35.0, 41.7, 59.6, 41.8, 32.8, 18.7, 25.7, 10.0, 40.8, 25.4, 0.0, 0.2, 0.1, 23.3]
    files:
      LangGraph_STM_LTM_CTX8192_Accurate_Retrieval_20251225_091036.json: 7fdd59565ce57e23852fdcf75cc95ce81945cded047ef32d07187e364763c2ae
      LangGraph_STM_LTM_CTX8192_Conflict_Resolution_20251225_105005.json: 93b7cf5a15de574076ea103fdaf153361b7b7c061ba187fe975a50d3d0ae3427
      LangGraph_STM_LTM_CTX8192_Long_Range_Understanding_20251225_101505.json: e9d5812b7ee1e9277533c3688b91d3799ceb3fe620c219ab7c0d199a4a61ff17
      LangGraph_STM_LTM_CTX8192_Test_Time_Learning_20251225_100602.json: 78871edcf798a4c86f8c2bcc16f5439f6b35e6d8bbc886e6faa55eb239b6f468
  Openai_SDK_Groq_CTX50:
    published: [16.0, 16.0, 1.7, 0.0, 8.4, 1.4, 0.9, 1.2, 0.0, 0.0, 0.0, 28.5, 1.0, 14.8, 6.1]
    files:
      Openai_SDK_Groq_CTX50_Conflict_Resolution_20251221_205415.json: 0f04ca130e7bda4960f1410007a3fc8a4d31052cfeb2f180592e26f1265b585c
      Openai_SDK_Groq_CTX50_Long_Range_Understanding_20251221_201321.json: 6db067511068fdb711f5743073637fa8241a2fd4bc4650d71954c43c242eed43
      Openai_SDK_Groq_CTX50_Test_Time_Learning_20251222_193806.json: 1c3c685cc149e89b486f1884dd7268d8ce8ef9158f82b6e642702b6954e485dc
  Openai_SDK_Groq_CTX512:
    published: [8.0, 11.0, 1.0, 44.1, 16.0, 0.6, 17.2, 8.9, 0.0, 28.2, 14.1, 28.7, 0.8, 14.8, 13.4]
    files:
      Openai_SDK_Groq_CTX512_Accurate_Retrieval_20251222_032744.json: 0d1fdb7edc26de2cf200a23e0650958a3ac91d22b95b5e349e9c7ba3697d6a73
      Openai_SDK_Groq_CTX512_Conflict_Resolution_20251222_050056.json: dd4e762c6c9cb1af743d1726f6c3ace754101003c167de2bd0f2882b2264585f
      Openai_SDK_Groq_CTX512_Long_Range_Understanding_20251222_043008.json: 4733fd8b3e7e412777913b174fd7710387cba292ead61cc0c4fde9aadf3c1f35
      Openai_SDK_Groq_CTX512_Test_Time_Learning_20251222_202904.json: c175d66e19e420c1e8349039efcaf4f34fdc1ebed8c2d89bc9e4a1b47a479b5b
  Openai_SDK_Groq_CTX1024:
    published: [40.0, 33.0, 7.7, 48.5, 32.3, 3.6, 22.1, 12.8, 0.0, 25.4, 12.7, 0.0, 0.0, 0.0, 14.5]
    files:
      Openai_SDK_Groq_CTX1024_Accurate_Retrieval_20251223_012439.json: 52e9e94c66fa4cc36684acb494a6aef88af4b1cda83cdbb084a541c37fc82324
      Openai_SDK_Groq_CTX1024_Conflict_Resolution_20251223_021958.json: 48619520d25194d4f60a55559753ce14c983089379b0344f68f387a846e836de
      Openai_SDK_Groq_CTX1024_Long_Range_Understanding_20251223_014923.json: 962919da9dd2d1eeab56ab7bf5ede0cee8decbc65d14fe1db214ca10e778f32e
      Openai_SDK_Groq_CTX1024_Test_Time_Learning_20251222_185010.json: 383e67695d7c225f63f1be46fb197a86e5cca2f9f12e9522d032c6f56ef84a95
  Openai_SDK_Groq_CTX2048:
    published: [32.0, 32.0, 18.3, 49.9, 33.1, 10.0, 20.9, 15.5, 0.0, 33.8, 16.9, 0.2, 0.0, 0.1, 16.4]
    files:
      Openai_SDK_Groq_CTX2048_Accurate_Retrieval_20251222_220716.json: 8bd819ebe57b3bc0a07eaf4110dc92ecbfe4192119f2d0cffabd926ddaff1711
      Openai_SDK_Groq_CTX2048_Conflict_Resolution_20251222_235400.json: 6f15ca41c4c94d82e0ac8231c66f34b86a4a9e1276d581765be7501fca1e265b
      Openai_SDK_Groq_CTX2048_Long_Range_Understanding_20251222_232059.json: 4ca57b6904bf618bf3bd0abb44c8152a3b496c4ef2107882e7a75500444ccd70
      Openai_SDK_Groq_CTX2048_Test_Time_Learning_20251222_225405.json: bb8269ad6edf577c191250d375fbf9065ae060ce84f011ee509cd617e15bcfee
  Openai_SDK_Groq_CTX4096:
    published: [36.0, 35.0, 14.0, 48.5, 33.4, 16.2, 22.7, 19.4, 0.0, 29.6, 14.8, 0.5, 0.0, 0.2, 17.0]
    files:
      Openai_SDK_Groq_CTX4096_Accurate_Retrieval_20251223_041151.json: ee50cfc5ff9065d64ec6d30be02fd4286d77040fb0a79435230ff8f9d6d8ebba
      Openai_SDK_Groq_CTX4096_Conflict_Resolution_20251223_055616.json: c382e61cb33340532eb6af972011c77dfe6028813c1d5788929121e990db52cd
      Openai_SDK_Groq_CTX4096_Long_Range_Understanding_20251223_052733.json: 3bb01cba6d97bb5ff068699d6c96552746974b157914f9eb8b96d33b0bdbb5f0
      Openai_SDK_Groq_CTX4096_Test_Time_Learning_20251223_045726.json: 25bab5c13baaa05cd915b585cfa9d6f19705313d343760eca462028049eadf87
  Openai_SDK_Groq_CTX8192:
    published: [34.0, 34.0, 23.0, 44.7, 33.9, 34.0, 7.3, 20.7, 10.0, 45.1, 27.5, 0.8, 0.0, 0.4, 20.6]
    files:
      Openai_SDK_Groq_CTX8192_Accurate_Retrieval_20251224_040626.json: 7e28b21cdef20f1a150ec9a0f2a59ce43ab04215fd1597766a51c6af12dacad8
      Openai_SDK_Groq_CTX8192_Conflict_Resolution_20251224_062926.json: 9136ebb5bd63909f154ee421bbc465689cca145671bf9f4e33d10805c1f258d0
      Openai_SDK_Groq_CTX8192_Long_Range_Understanding_20251224_053301.json: 3e26263c7659f48ea9f85320c53f83fb3c80bb5d9b44b4ac9276b45a9ad20f09
      Openai_SDK_Groq_CTX8192_Test_Time_Learning_20251224_045422.json: 5a066f99f018a56a999fab182986b4850aca1043954aa0f4b83b3bc1062b73f9
